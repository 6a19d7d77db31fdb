"""A cell of the piano table: one solver at one size of dictionary, from one seed."""

from typing import NamedTuple

from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup

CELL = r"(joint|piece)-(\d+)/seed-(\d+)"
SUPERVISED = "supervised"  # learns nothing from the pieces, and does every dictionary's refit

Rows = list[tuple[str, Settings]]  # each a job's file, with the labels of what it measures


class Cell(NamedTuple):
    solver: str
    scope: str
    atoms: int
    seed: int

    @property
    def size(self) -> str:
        return f"{self.scope}-{self.atoms}"

    @property
    def folder(self) -> str:
        return f"piano/{self.solver}/{self.size}/seed-{self.seed}"

    @property
    def problem(self) -> Settings:
        return {"scope": self.scope, "atoms": self.atoms, "seed": self.seed}

    def stages(self, setup: Setup) -> dict[str, Settings]:
        method, piano = setup.methods[self.solver], setup.settings["piano"]
        is_fixed = method.solver == SUPERVISED
        return {
            "matrix": {"pieces": piano["pieces"]},
            "factors": {} if is_fixed else method.options,
            "refit": (method if is_fixed else setup.methods[SUPERVISED]).options,
            "pitches": {"comb": None if method.labelled else piano["comb"]},
            "counts": piano["sweep"],
        }
