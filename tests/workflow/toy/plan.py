"""A toy paper: how well each solver fits a random matrix."""

from typing import NamedTuple

from sparsenmf.pipeline.experiment import Reproduction


class Cell(NamedTuple):
    solver: str
    rank: int

    @property
    def folder(self):
        return f"toy/{self.solver}/r{self.rank}"

    def stages(self, setup):
        return {"factors": setup.methods[self.solver].options}


class Plan(Reproduction):
    default_edition = "demo"
    measured = "toy_runs"

    def __init__(self, name, run):
        super().__init__(name, run)
        self.scope["departure"] = "it is a toy"
        self.measure("toy_runs.tsv")
        self.figures = ["toy_bars"]

    def parse_cell(self, solver, text):
        return Cell(solver, int(text[1:]))

    def cells(self, setup):
        return [Cell(solver, rank) for solver in self.solvers for rank in self.settings["ranks"]]

    def rows(self, setup):
        return [(setup.file(cell, "factors"), cell._asdict()) for cell in self.cells(setup)]
