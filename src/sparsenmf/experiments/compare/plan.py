"""Who meets whom on what. No file is opened until a job of the contest is planned."""

import re
from itertools import product
from pathlib import Path

from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.catalog import Form, entries, sections
from sparsenmf.experiments.compare.cells import CELL, FIRST_TUNING_SEED, PLAIN, TUNED, Cell
from sparsenmf.experiments.compare.checks import check_grid, checked_form
from sparsenmf.experiments.compare.competitors import Competitor
from sparsenmf.experiments.compare.dataset import SIDE
from sparsenmf.experiments.compare.grids import points_of
from sparsenmf.experiments.compare.metrics import HELD_OUT, cost_metric, find_metric, metric_names
from sparsenmf.experiments.compare.pace import any_metric
from sparsenmf.pipeline.experiment import Experiment
from sparsenmf.pipeline.run import DOWNLOADS, Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup
from sparsenmf.pipeline.stamps import DataPath

_TABLES = (
    "leaderboard",
    "pairs",
    "ranking",
    "runs",
    "timings",
    "status",
    "tuning",
    "sweeps",
    "over_sets",
)
_FORMATS = ("png", "pdf")
# What a regularised solver is for, by the first of these truths that a data set has.
_TASKS = {"true_atoms": "angle", "labels": "nmi"}
_NAMES_BESIDE = re.compile(r"(features|genes|barcodes)\.(tsv|txt)(\.gz)?$", re.IGNORECASE)


class Plan(Experiment):
    forgives = True

    def __init__(self, name: str, run: Run) -> None:
        super().__init__(name, run)
        section = self.settings
        self.out = f"{self.base.tree}/{name}"
        self._listed = list(dict.fromkeys([*section["candidates"], *section["solvers"]]))
        run.methods.check_names([*self._listed, *section["tune"]])
        run.candidates += section["candidates"]
        # A narrowed contest shares its jobs with the whole one, but has summaries of its own.
        narrowed = run.settings["solvers"]
        self.summaries = f"{run.out}/{name}" if narrowed else self.out
        self.summary_logs = f"{run.out if narrowed else self.base.tree}/logs/{name}"
        self.solvers = [solver for solver in self._listed if not narrowed or solver in narrowed]
        self.candidates = [solver for solver in section["candidates"] if solver in self.solvers]
        self.datasets = entries(section["datasets"], section["budget"]["seconds"])
        self.sections = sections(self.datasets)
        self.competitors = {name: Competitor(name, run, section) for name in run.methods.solver_of}
        self.tuned = [solver for solver in self.solvers if solver in section["tune"]]
        self.table_files = [f"{self.summaries}/{name}.tsv" for name in _TABLES] + [
            f"{self.summaries}/latex/{name}.tex"
            for name in (
                *("leaderboard", "ranking"),
                *(f"set_{name}" for name in self.sections),
                *(f"pairs_{name}" for name in self.candidates),
            )
        ]
        figures = [
            f"{kind}_{name}"
            for name in self.sections
            for kind in (("cost", "atoms") if name in self.datasets else ("sweep",))
        ]
        figures += ["ranks", "profile", *(f"tune_{solver}" for solver in self.tuned)]
        self.figure_files = [
            f"{self.summaries}/figures/{n}.{end}" for n in figures for end in _FORMATS
        ]
        self._forms: dict[str, Form] = {}
        self._is_checked = False

    def check(self) -> None:
        """Name any fault in the settings or a user's files."""
        if self._is_checked:
            return
        section = self.settings
        for name in self.run.settings["solvers"] or []:
            if name not in self.solvers:
                raise InputError(
                    f"The solver {name!r} is not in the contest. Add it to compare.solvers."
                )
        if not self.solvers:
            raise InputError("compare.solvers is empty. List the solvers to compare.")
        if all(section["budget"].values()):
            raise InputError("compare.budget has both seconds and iterations. Keep one.")
        if idle := [solver for solver in section["tune"] if solver not in self._listed]:
            raise InputError(f"compare.tune has a grid for {idle[0]}. Add it to compare.solvers.")
        for name in self.solvers:
            if not self.competitors[name].fault:
                check_grid(self.run, name, section["tune"].get(name, {}))
        self._check_metrics({truth for name in self.datasets for truth in self.form(name).truths})
        self._is_checked = True

    def _check_metrics(self, truths: set[str]) -> None:
        section = self.settings
        for name in (*metric_names(), *section["metrics"]):
            find_metric(name)
        for key in filter(section.get, ("rank_by", "tune_by")):
            name = any_metric(section[key]).name
            if name.startswith("iterations_to") and not section["budget"]["iterations"]:
                raise InputError(f"compare.{key} is {name}. Give a budget in iterations.")
        if not (name := section["rank_by"]):
            return
        if (needs := any_metric(name).needs) and needs not in truths:
            raise InputError(
                f"compare.rank_by is {name}, which needs {needs.replace('_', ' ')}, and no data "
                "set has them. Add one that does, such as {generate: {rank: 5}} for true factors."
            )

    def form(self, dataset: str) -> Form:
        if dataset not in self._forms:
            self._forms[dataset] = checked_form(self.datasets[dataset], self.settings["cost"])
        return self._forms[dataset]

    def rank_by(self, dataset: str) -> str:
        return self.settings["rank_by"] or self._usual_metric(dataset)

    def _usual_metric(self, dataset: str) -> str:
        """A regularised candidate gives up some of the cost on purpose, so its task decides."""
        section = self.settings
        tested = section["candidates"] or section["solvers"]
        if any(self.competitors[name].is_regularised for name in tested):
            for truth, metric in _TASKS.items():
                if truth in self.form(dataset).truths:
                    return metric
        return cost_metric(section["cost"])

    @property
    def problems_met(self) -> list[tuple[str, int]]:
        """Each data set at each of its ranks."""
        return [
            (name, rank)
            for name, entry in self.datasets.items()
            for rank in entry.ranks or [self.form(name).rank]
        ]

    def budget(self, dataset: str) -> Settings:
        if iterations := self.settings["budget"]["iterations"]:
            return {"iterations": iterations}
        return {"seconds": self.datasets[dataset].seconds}

    def grid(self, solver: str) -> dict[str, Settings]:
        return points_of(self.settings["tune"].get(solver, {}))

    def options(self, solver: str, dataset: str, values: Settings) -> Settings:
        return self.competitors[solver].options(self.budget(dataset), values)

    def parse_cell(self, solver: str, text: str) -> Cell:
        dataset, rank, point, first, last = re.findall(CELL, text)[0]
        options = self.options(solver, dataset, self.grid(solver).get(point, {}))
        return Cell(solver, dataset, int(rank), point, range(int(first), int(last) + 1), options)

    def problems(self, setup: Setup, cell: Cell) -> list[str]:  # type: ignore[override]
        start = self.competitors[cell.solver].start
        folder = f"{self.out}/problems/{cell.dataset}/rank-{cell.rank}/{start}"
        return [f"{folder}/seed-{seed}" for seed in cell.seeds]

    def problem_inputs(self, cell: Cell, folder: str, part: int) -> dict[str, str]:  # type: ignore[override]
        rule, form = self.competitors[cell.solver], self.form(cell.dataset)

        def file(stem: str, is_sparse: bool) -> str:
            suffix = "csc" if is_sparse and rule.takes_sparse_files else "f32"
            return f"{self.out}/problems/{cell.dataset}/{stem}.{suffix}"

        is_planted = "recipe" in self.datasets[cell.dataset].reading
        data = file(f"data-{cell.seeds[part]}" if is_planted else "data", form.is_sparse)
        # Snakemake keeps some plain names, such as size, for itself.
        side = {f"side_{name}": file(SIDE + name, form.side[name]) for name in rule.side}
        return {"data": data} | side

    def problem_seed(self, cell: Cell, part: int) -> int:
        return cell.seeds[part]

    def obstacle(self, solver: str, dataset: str) -> tuple[str, str] | None:
        return self.competitors[solver].obstacle(self.form(dataset))

    def _scores(
        self, solver: str, dataset: str, rank: int, points: list[str], seeds: range
    ) -> list[str]:
        cells = (Cell(solver, dataset, rank, point, seeds) for point in points)
        batches = (batch for cell in cells for batch in cell.in_batches(self.base.tree))
        return [self.base.file(batch, "scores") for batch in batches]

    def tuning_scores(self, solver: str, dataset: str, rank: int) -> list[str]:
        seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + self.settings["tune_seeds"])
        return self._scores(solver, dataset, rank, list(self.grid(solver)), seeds)

    def choice(self, solver: str, dataset: str, rank: int | str) -> str:
        return f"{self.out}/{solver}/{dataset}/rank-{rank}/choice.json"

    def choice_for(self, cell: Cell) -> list[str]:
        """The file that holds a tuned cell's options. Other cells need none."""
        return [self.choice(cell.solver, cell.dataset, cell.rank)] if cell.point == TUNED else []

    def choosing(self, solver: str, dataset: str) -> Settings:
        """The settings of the job that chooses. A set that lacks the metric goes by its own."""
        grid, metric = self.grid(solver), self.settings["tune_by"] or self.rank_by(dataset)
        return {
            "options": {point: self.options(solver, dataset, grid[point]) for point in grid},
            "metrics": [metric, self._usual_metric(dataset), cost_metric(self.settings["cost"])],
            "seeds": self.settings["tune_seeds"],
            "budget": self.budget(dataset),
        }

    def task(self, cell: Cell) -> Settings:
        """The settings of the job that stores a rule's answers."""
        its = self.competitors[cell.solver]
        task = {"rank": cell.rank, "seeds": list(cell.seeds), "cost": self.settings["cost"]}
        return task | {"start": its.start, "pays_for_start": its.pays_for_start}

    def race(self, cell: Cell) -> Settings:
        """The settings of a solver file's job, beside its solver and options."""
        section = self.settings
        is_asked = HELD_OUT in (*section["metrics"], section["rank_by"], section["tune_by"])
        share = section["held_out"] * (is_asked and self.competitors[cell.solver].takes_weights)
        return self.task(cell) | {"budget": self.budget(cell.dataset), "held_out": share}

    def minutes(self, cell: Cell) -> int:
        """For a cluster. Scoring on the way takes about as long as solving."""
        seconds = self.budget(cell.dataset).get("seconds", 60)
        return 10 + round(5 * seconds * (len(cell.seeds) + 1) / 60)

    def results(self) -> list[str]:
        """The scores behind the tables, and each choice from a grid."""
        self.check()
        files, seeds = [], range(self.settings["seeds"])
        for (dataset, rank), solver in product(self.problems_met, self.solvers):
            if self.obstacle(solver, dataset):
                continue
            points = [PLAIN]
            if solver in self.tuned:
                files.append(self.choice(solver, dataset, rank))
                # A rule's options are fixed before any job runs, so it takes every point.
                points = list(self.grid(solver)) if self.competitors[solver].is_rule else [TUNED]
            files += self._scores(solver, dataset, rank, points, seeds)
        return files

    def stored(self, dataset: str) -> str:
        return f"{self.out}/problems/{dataset}/dataset.npz"

    def reading(self, dataset: str) -> Settings:
        entry = self.datasets[dataset]
        return {"keys": list(entry.files), "reading": entry.reading}

    def files(self, dataset: str) -> list[DataPath]:
        paths = list(self.datasets[dataset].files.values())
        if paths and ".mtx" in Path(paths[0]).name.lower():
            beside = map(str, Path(paths[0]).parent.glob("*"))
            paths += sorted(filter(_NAMES_BESIDE.search, beside))
        return list(map(DataPath, paths))

    def downloads(self, dataset: str) -> list[str]:
        entry = self.datasets[dataset]
        return sorted({path for key, path in entry.files.items() if key not in entry.own_files})

    def own_files(self) -> list[DataPath]:
        entries = self.datasets.values()
        return [DataPath(path) for entry in entries for path in entry.own_files.values()]

    def checksums(self) -> dict[str, str | None]:
        """For run.json. Those of `own_files` are not known yet."""
        known = {f"{DOWNLOADS}/{name}": row.sha256 for name, row in self.run.manifest.items()}
        return {
            f"{name}.{key}": None if key in entry.own_files else known[path]
            for name, entry in self.datasets.items()
            for key, path in entry.files.items()
        }

    def contest(self) -> Settings:
        """All that the summaries need to know beside the scores. It holds no path."""
        self.check()
        section = self.settings
        return {
            "run": self.run.settings["run"],
            "candidates": self.candidates,
            "solvers": {name: self.competitors[name].about() for name in self.solvers},
            "datasets": {name: self._about_dataset(name) for name in self.datasets},
            "sections": self.sections,
            "grids": {name: self.grid(name) for name in self.tuned},
            "clock": "iterations" if section["budget"]["iterations"] else "seconds",
            **{key: section[key] for key in ("seeds", "tune_seeds", "cost", "metrics", "alone")},
            **{key: section[key] for key in ("start", "rank_by", "held_out")},
        }

    def _about_dataset(self, name: str) -> Settings:
        entry, obstacles = self.datasets[name], {s: self.obstacle(s, name) for s in self.solvers}
        return {
            **{key: getattr(entry, key) for key in ("about", "kind", "credit", "is_demo")},
            **{key: getattr(entry, key) for key in ("shaped", "source", "sweep", "point")},
            "is_planted": "recipe" in entry.reading,
            "rank_by": self.rank_by(name),
            "shape": self.form(name).shape,
            "ranks": [rank for dataset, rank in self.problems_met if dataset == name],
            "budget": next(iter(self.budget(name).values())),
            "obstacles": {solver: found for solver, found in obstacles.items() if found},
        }
