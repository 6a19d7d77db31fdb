"""The shape of an experiment: what its plan tells the shared rules."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from sparsenmf.errors import InputError
from sparsenmf.pipeline.run import Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Cell, Setup


class Experiment:
    """The class `Plan` in experiments/<name>/plan.py extends this. Making one checks the config."""

    forgives: ClassVar[bool] = False  # a solver's failure is one of its results: see failures.py

    def __init__(self, name: str, run: Run) -> None:
        self.name, self.run, self.base = name, run, run.base
        self.settings: Settings = run.settings[name]
        self.solvers: list[str] = []  # those that it runs, after any narrowing
        self.setups = {run.base.tree: run.base}  # by tree
        self.targets: dict[str, list[str]] = {}  # its files in shared targets, such as `factorize`

    def parse_cell(self, solver: str, text: str) -> Cell:
        """The cell whose folder is <name>/<solver>/<text>."""
        raise NotImplementedError

    def problems(self, setup: Setup, cell: Cell) -> list[str]:
        """The folder of each problem that a solver rule must answer for this cell."""
        raise NotImplementedError

    def problem_inputs(self, cell: Cell, folder: str, part: int) -> dict[str, str]:
        """A solver rule's inputs beside the start, which lies in ``folder``."""
        if side := self.run.methods.declared_by(cell.solver).side:
            raise InputError(
                f"{cell.solver} needs {side[0]}, which only a contest's data can give."
            )
        return {"data": f"{folder}/data.f32"}

    def problem_seed(self, cell: Any, part: int) -> int:
        """The seed of one problem's start."""
        return getattr(cell, "seed", part)

    def locate(self, wildcards: Mapping[str, str]) -> tuple[Setup, Any]:
        """The setup and the cell that a job's wildcards name."""
        cell = self.parse_cell(wildcards["solver"], wildcards["cell"])
        return self.setups[wildcards["tree"]], cell


class Reproduction(Experiment):
    """An experiment that reproduces a paper, and has a part in the report."""

    default_edition: ClassVar[str]  # the data that results/papers is kept for
    measured: ClassVar[str]  # the stem of the measurement that `rows` make up
    variable: ClassVar[str] = "(?!)"  # a pattern of the settings that `sensitivity` may vary

    def __init__(self, name: str, run: Run) -> None:
        super().__init__(name, run)
        self.edition: str = self.settings["edition"]
        self.is_listed = name in run.settings["papers"]
        if self.is_listed:
            self._check_edition()
            run.methods.check_names(self.settings["solvers"])
            for solver in self.settings["solvers"]:
                if run.methods.solver_of[solver] in run.methods.peers:
                    raise InputError(
                        f"{solver} cannot run in {name}.solvers. For scikit-learn there, copy "
                        "examples/sklearn_nmf.py to src/sparsenmf/solvers/."
                    )
                if "start" in run.settings["presets"].get(solver, ()):
                    raise InputError(
                        f"presets.{solver} has a start, and all of {name}.solvers share the "
                        "paper's. Keep that preset for the contest."
                    )
            narrowed = run.settings["solvers"] or self.settings["solvers"]
            self.solvers = [name for name in self.settings["solvers"] if name in narrowed]
        self.variants: list[Setup] = []
        self.measurements: dict[str, str] = {}  # paths by stem
        self.tables: list[str] = [name]  # stems; the first is the paper's Table 1
        self.figures: list[str] = []  # stems, in reading order
        self.data: dict[str, str] = {}  # for run.json: a checksum, or the DataPath to take one of
        # What the report needs to know. `departure` says how the protocol differs from the
        # paper's, and `withheld` why a kind of claim gets no verdict.
        self.scope: Settings = {"edition": self.edition, "departure": "", "withheld": {}}

    def cells(self, setup: Setup) -> Sequence[Cell]:
        """Every cell once. For a variant, only those that it changes or adds."""
        raise NotImplementedError

    def rows(self, setup: Setup) -> list[tuple[str, Settings]]:
        """The last file of each cell, with the labels of its measurements."""
        raise NotImplementedError

    def overridden(self, solver: str) -> list[str]:
        """The options in the config that every cell replaces with a value of its own."""
        return []

    def measurement(self, name: str) -> str:
        return f"{self.run.out}/measurements/{name}"

    def measure(self, *names: str) -> None:
        self.measurements |= {name.partition(".")[0]: self.measurement(name) for name in names}

    def _check_edition(self) -> None:
        name, edition, path = self.name, self.edition, self.settings.get("path")
        if edition == "own" and not path:
            raise InputError(f"{name}.edition is own. Set {name}.path to your folder.")
        if edition not in ("own", "official") and path:
            raise InputError(
                f"{name}.path is set, but {name}.edition is {edition}. Set the edition to own."
            )
        run = self.run.settings["run"].lower()
        reserved = {"papers": self.default_edition, "demo": "demo"}.get(run, edition)
        if edition != reserved:
            raise InputError(
                f"results/{run} is kept for {name}.edition {reserved}, and the config asks for "
                f"{edition}. Give this run its own name, as in `run: my-data`."
            )
