"""The cells of the digits experiment, and the images that they need."""

import re
from dataclasses import replace
from pathlib import Path

from sparsenmf.errors import InputError
from sparsenmf.experiments.digits.cells import CELL, Cell, problem_settings
from sparsenmf.experiments.digits.halves import HALF_OF
from sparsenmf.experiments.digits.readings import FITTED_NOTICE, choices_of, reading_setups
from sparsenmf.pipeline.experiment import Reproduction
from sparsenmf.pipeline.run import DOWNLOADS, Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup
from sparsenmf.pipeline.stamps import DataPath

_USPS = "usps/usps_all.mat"
_USPS_PER_DIGIT = 1100
_PAPER_IMAGES = {"train": 1000, "test": 100}  # of each digit
_PAPER_FIGURES = [(5, 7, 5), (5, 7, 7)]


class Plan(Reproduction):
    default_edition = "usps"
    measured = "digits_runs"
    standard_split = ("usps_standard/zip.train.RData", "usps_standard/zip.test.RData")
    variable = r"digits\.(\w+_sparseness|normalize)"

    def __init__(self, name: str, run: Run) -> None:
        super().__init__(name, run)
        run.methods.check_names([*self.settings["extra"]["solvers"], *self.settings["one_step"]])
        self.downloads: list[str] = []
        self.source: list[DataPath] = []
        self.classes, self.pixels = 10, 64 if self.edition == "demo" else 256
        figure_cells = self.grid(self.base, "figures")
        self.pictured = [cell for cell in figure_cells if cell.setting == figure_cells[0].setting]
        # The figure cells of each timing job, by solver and setting.
        self.timed: dict[tuple[str, str], list[Cell]] = {}
        for cell in figure_cells if self.settings["timing"]["repeats"] else []:
            self.timed.setdefault((cell.solver, cell.setting), []).append(cell)
        self.traced = {key: cells for key, cells in self.timed.items() if cells[0] in self.pictured}
        self.reading_rows: list[tuple[str, Settings]] = []
        self.reading_labels: Settings = {}
        if self.solvers:
            self._find_images()
            self._check_cells()
            self._list_results()
            self._plan_readings()
        self._plan_beyond()

    def parse_cell(self, solver: str, text: str) -> Cell:
        *steps, per_digit = re.findall(CELL, text)[0]
        constraint, inner, outer = map(int, steps)
        return Cell(solver, constraint, inner, outer, float(per_digit))

    def run_count(self, setup: Setup) -> int:
        runs: int = self.settings["runs"]
        return min(runs, int(setup.limits.get("runs") or runs))

    def rank(self, per_digit: str | float) -> int:
        return round(float(per_digit) * self.classes)

    def grid(self, setup: Setup, name: str) -> list[Cell]:
        """The cells of `table`, `figures` or `extra`. Constraints need a solver that has them."""
        section = self.settings[name]
        return [
            Cell(solver, constraint, **setting)
            for solver in self.solvers
            if solver in section.get("solvers", [solver]) and setup.allows("solvers", solver)
            for constraint in section["constraints"]
            if constraint == 0 or "constraint" in setup.methods[solver].options
            for setting in section["settings"]
        ]

    def listed(self, setup: Setup) -> list[Cell]:
        """The cells of all three grids, each once."""
        grids = (self.grid(setup, name) for name in ("table", "figures", "extra"))
        return list(dict.fromkeys(cell for grid in grids for cell in grid))

    def cells(self, setup: Setup) -> list[Cell]:
        return [cell for cell in self.listed(setup) if setup.tree_of(cell, "errors") == setup.tree]

    def rows(self, setup: Setup) -> list[tuple[str, Settings]]:
        """A variant with fewer runs brings its own baseline."""
        rows = []
        for cell in self.cells(setup):
            labels = {**cell._asdict(), "runs": self.run_count(setup)}
            rows.append((setup.file(cell, "errors"), setup.named(labels)))
            if labels["runs"] < self.settings["runs"]:
                rows.append((self.base.file(cell, "errors"), setup.named(labels, ":baseline")))
        return rows

    def problems(self, setup: Setup, cell: Cell) -> list[str]:  # type: ignore[override]
        folder = f"{self.base.tree}/digits/problems/j{cell.per_digit:g}"
        return [f"{folder}/run-{run}" for run in range(self.run_count(setup))]

    def overridden(self, solver: str) -> list[str]:
        method, steps = self.base.methods[solver], Cell(solver, 0, 1, 1, 1).steps(self.base)
        opts_in = {"constraint"} if method.is_rule else set()  # so a rule says that it takes one
        return [option for option in steps if option in method.given.keys() - opts_in]

    def fitting(self, setup: Setup, cell: Cell) -> Settings:
        """The settings of a cell's fits, apart from its solver's."""
        size = {"rank": self.rank(cell.per_digit), "runs": self.run_count(setup)}
        return size | problem_settings(setup)

    def timing(self, solver: str, setting: str) -> Settings:
        """The settings of a timing job."""
        cells = self.timed[solver, setting]
        return {
            "solver": self.run.methods[solver].solver,
            "options": [cell.stages(self.base)["factors"] for cell in cells],
            "rank": self.rank(cells[0].per_digit),
            **self.settings["timing"],
            **problem_settings(self.base),
        }

    def effort(self, cell: Cell) -> float:
        """Work relative to 20 runs of 35 steps at J = 5."""
        return self.settings["runs"] * cell.inner * cell.outer * cell.per_digit / (20 * 35 * 5)

    def _find_images(self) -> None:
        wanted = self.settings["train"] + self.settings["test"]
        asked = f"and digits.train + digits.test asks for {wanted}. Lower those settings"
        if self.edition == "usps":
            if wanted > _USPS_PER_DIGIT:
                raise InputError(f"USPS has {_USPS_PER_DIGIT} images of each digit, {asked}.")
            self.downloads = [f"{DOWNLOADS}/{_USPS}"]
            self.source = [DataPath(self.downloads[0])]
            self.data = {_USPS: self.run.manifest[_USPS].sha256}
        elif self.edition == "own":
            from sparsenmf.data.images import list_images, read_image

            folder = Path(self.settings["path"]).expanduser().absolute()
            classes = list_images(folder)
            for label, paths in classes.items():
                if len(paths) < wanted:
                    holds = f"{paths[0].parent} holds {len(paths)} images of class {label!r}"
                    raise InputError(f"{holds}, {asked} or add images.")
            self.classes, self.pixels = len(classes), read_image(paths[0]).size
            self.source = [DataPath(folder)]
            self.data = {"images": self.source[0]}

    def _check_cells(self) -> None:
        for name in self.solvers:
            if self.base.methods[name].labelled:
                raise InputError(f"{name} learns piano notes only. Take it out of digits.solvers.")
        limit = min(self.classes * self.settings["train"], self.pixels)
        for cell in self.cells(self.base):
            if (rank := self.rank(cell.per_digit)) > limit:
                what = "pixels of an image" if limit == self.pixels else "training images"
                raise InputError(
                    f"per_digit {cell.per_digit} makes the rank {rank}, more than the {limit} "
                    f"{what}. Use at most {limit // self.classes} in the digits settings."
                )

    def _list_results(self) -> None:
        section, figures = self.settings, self.settings["figures"]
        shown = [(one["inner"], one["outer"], one["per_digit"]) for one in figures["settings"]]
        self.scope |= {"figure_settings": shown or _PAPER_FIGURES}
        self.scope |= {"figure_constraints": figures["constraints"]}
        self.scope |= {"fitted": FITTED_NOTICE if section["fitted"] else ""}
        if self.edition != "usps":
            self.scope["departure"] = f"this run uses {self.edition} data"
        elif any(section[key] != count for key, count in _PAPER_IMAGES.items()):
            self.scope["departure"] = "this run draws other numbers of images than the paper"
        if self.edition == "demo":
            self.scope["withheld"] = {"data": "Demo data cannot test the paper's claim."}
        elif self.edition == "usps" and any(section[k] < n for k, n in _PAPER_IMAGES.items()):
            self.scope["withheld"] = {
                "data": "This run uses fewer images than the paper's protocol."
            }

        self.measure("digits_runs.tsv", "digits_controls.tsv")
        self.tables.append("digits_controls")
        if self.pictured:
            self.measure("digits_bases.npz")
            self.figures += [f"digits_figure{number + 1}" for number in range(len(shown))]
            self.figures.append("digits_bases")
        if self.timed:
            self.measure("digits_timings.tsv", "digits_traces.tsv")
            self.tables.append("digits_times")
            self.figures += ["digits_cost_time", "digits_error_time"]
        beyond = ["beyond_digits_standard"] if self.edition == "usps" else []
        beyond += ["beyond_digits", "beyond_digits_ablation", "beyond_rank"]
        self.targets = {
            "data": self.downloads,
            "preprocess": [f"{self.base.tree}/digits/splits.npz"],
            "factorize": [self.base.file(cell, "factors") for cell in self.cells(self.base)],
            "beyond": [
                f"{self.run.out}/tables/{n}.{end}" for n in beyond for end in ("tsv", "txt")
            ],
        }

    def _plan_readings(self) -> None:
        """The paper's solvers under each reading, if the run can stand beside the paper's table."""
        listed = self.listed(self.base)
        solvers = list(dict.fromkeys(cell.solver for cell in listed if cell in HALF_OF))
        if self.scope["departure"] or not solvers:
            return
        default, closest = readings = reading_setups(self.run)
        self.setups |= {setup.tree: setup for setup in readings}
        self.reading_rows = [
            (
                setup.file(cell, "errors"),
                setup.named({**cell._asdict(), "runs": self.run_count(setup)}),
            )
            for setup in readings
            for cell in listed
            if cell.solver in solvers
        ]
        self.reading_labels = {
            "fitted": {setup.name: setup.settings["digits"]["fitted"] for setup in readings},
            "choices": choices_of(closest, default, solvers),
        }
        ends = (".tsv", "_cells.tsv", "_claims.tsv", ".txt")
        self.targets["readings"] = [f"{self.run.out}/tables/digits_readings{end}" for end in ends]

    def _plan_beyond(self) -> None:
        """The paper's best cell at the ranks that `beyond` asks for."""
        beyond = self.run.settings["beyond"]["digits"]
        first_runs = replace(
            self.base, tree=f"{self.base.tree}/variants/ranks", limits={"runs": beyond["rank_runs"]}
        )
        self.setups[first_runs.tree] = first_runs

        def errors(setup: Setup, rank: int) -> str:
            return setup.file(Cell("multiplicative", 2, 8, 10, rank / self.classes), "errors")

        limit = min(self.classes * self.settings["train"], self.pixels)
        self.paper_rank = min(beyond["paper_rank"], self.pixels)
        self.paper_errors = errors(self.base, self.paper_rank)
        self.rank_errors = {r: errors(first_runs, r) for r in sorted(beyond["ranks"]) if r <= limit}
