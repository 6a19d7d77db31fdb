"""Who meets whom on what. Only `check` opens a file, and only the contest's summaries call it."""

import re
from itertools import product
from math import prod
from pathlib import Path

from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.catalog import Form, entries
from sparsenmf.experiments.compare.cells import CELL, FIRST_TUNING_SEED, PLAIN, TUNED, Cell
from sparsenmf.experiments.compare.checks import check_grid, checked_form
from sparsenmf.experiments.compare.grids import points_of
from sparsenmf.experiments.compare.metrics import cost_metric, find_metric, metric_names
from sparsenmf.pipeline.experiment import Experiment
from sparsenmf.pipeline.peers import find_solver_or_peer
from sparsenmf.pipeline.run import DOWNLOADS, Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup
from sparsenmf.pipeline.stamps import DataPath

_TABLES = ("leaderboard", "pairs", "ranking", "runs", "timings", "status", "tuning")
_FORMATS = ("png", "pdf")
_COUNTS = ("iterations", "outer")  # the options that say when a solver stops
_ENDLESS = 1_000_000
_MOST_RULE_CELLS = 10**8  # a rule gets its data as a dense file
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
        self.tuned = [solver for solver in self.solvers if solver in section["tune"]]
        self.table_files = [f"{self.summaries}/{name}.tsv" for name in _TABLES] + [
            f"{self.summaries}/latex/{name}.tex"
            for name in (
                *("leaderboard", "ranking"),
                *(f"set_{name}" for name in self.datasets),
                *(f"pairs_{name}" for name in self.candidates),
            )
        ]
        figures = [f"{kind}_{name}" for kind in ("cost", "atoms") for name in self.datasets]
        figures += ["profile", *(f"tune_{solver}" for solver in self.tuned)]
        self.figure_files = [
            f"{self.summaries}/figures/{n}.{end}" for n in figures for end in _FORMATS
        ]
        self.forms: dict[str, Form] = {}
        self._broken: dict[str, str] = {}  # why a solver's file does not load

    def check(self) -> None:
        """Name any fault in the settings or a user's files."""
        if self.forms:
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
        for metric in [*metric_names(), *section["metrics"], self.tune_by]:
            find_metric(metric)
        if idle := [solver for solver in section["tune"] if solver not in self._listed]:
            raise InputError(f"compare.tune has a grid for {idle[0]}. Add it to compare.solvers.")
        for name in self.solvers:
            try:
                if not self.is_rule(name):
                    find_solver_or_peer(self.run.methods.solver_of[name])
            except InputError as error:
                self._broken[name] = str(error)
            else:
                check_grid(self.run, name, section["tune"].get(name, {}))
        self.forms = {
            name: checked_form(its, section["cost"]) for name, its in self.datasets.items()
        }

    @property
    def tune_by(self) -> str:
        return self.settings["tune_by"] or cost_metric(self.settings["cost"])

    @property
    def problems_met(self) -> list[tuple[str, int]]:
        """Each data set at each of its ranks."""
        return [
            (name, rank)
            for name, entry in self.datasets.items()
            for rank in entry.ranks or [self.forms[name].rank]
        ]

    def is_rule(self, solver: str) -> bool:
        return self.run.methods.solver_of[solver] in self.run.methods.rules

    def budget(self, dataset: str) -> Settings:
        if iterations := self.settings["budget"]["iterations"]:
            return {"iterations": iterations}
        return {"seconds": self.datasets[dataset].seconds}

    def grid(self, solver: str) -> dict[str, Settings]:
        return points_of(self.settings["tune"].get(solver, {}))

    def options(self, solver: str, dataset: str, values: Settings) -> Settings:
        """The budget says when to stop. Only a preset or a grid can ask for fewer iterations."""
        method, budget = self.run.methods.varied(solver, values), self.budget(dataset)
        options, most = dict(method.options), budget.get("iterations", _ENDLESS)
        asked = {*self.run.settings["presets"].get(solver, ()), *values}
        if method.is_rule:
            options |= {"cost": self.settings["cost"]} | budget | values
            if "iterations" in budget and "iterations" in asked:
                options["iterations"] = min(method.options["iterations"], most)
            return options
        for count in (count for count in _COUNTS if count in options):
            options[count] = min(options[count], most) if count in asked else most
        return options

    def parse_cell(self, solver: str, text: str) -> Cell:
        dataset, rank, point, first, last = re.findall(CELL, text)[0]
        options = self.options(solver, dataset, self.grid(solver).get(point, {}))
        return Cell(solver, dataset, int(rank), point, range(int(first), int(last) + 1), options)

    def problems(self, setup: Setup, cell: Cell) -> list[str]:  # type: ignore[override]
        return [f"{self.out}/problems/{cell.dataset}/rank-{cell.rank}/seed-{n}" for n in cell.seeds]

    def problem_data(self, folder: str) -> str:
        return f"{Path(folder).parents[1]}/data.f32"

    def obstacle(self, solver: str, dataset: str) -> tuple[str, str] | None:
        """The status and the reason, if the solver gets no job on this data set."""
        if solver in self._broken:
            return "failed", self._broken[solver]
        method, form = self.run.methods[solver], self.forms[dataset]
        reason = None
        if method.is_rule:
            if form.is_sparse and prod(form.shape) > _MOST_RULE_CELLS:
                reason = (
                    f"A rule gets its data dense, up to {_MOST_RULE_CELLS:,} cells, and this "
                    f"sparse matrix has {prod(form.shape):,}."
                )
        elif method.labelled:
            reason = "Its atoms are piano keys."
        else:
            found = find_solver_or_peer(method.solver)
            reason = found.refusal(form.shape, method.options, sparse=form.is_sparse)
            if form.has_zeros and found.cost_under(method.options) == "itakura_saito":
                reason = "The data has zeros, whose Itakura-Saito cost is infinite."
        return ("cannot", reason) if reason else None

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
        """The settings of the job that chooses. A set without `tune_by` goes by the cost."""
        grid = self.grid(solver)
        return {
            "options": {point: self.options(solver, dataset, grid[point]) for point in grid},
            "metrics": [self.tune_by, cost_metric(self.settings["cost"])],
            "seeds": self.settings["tune_seeds"],
            "budget": self.budget(dataset),
        }

    def race(self, cell: Cell) -> Settings:
        """The settings of a cell's job, beside its solver and options."""
        task = {"rank": cell.rank, "seeds": list(cell.seeds), "cost": self.settings["cost"]}
        return task | {"budget": self.budget(cell.dataset)}

    def minutes(self, cell: Cell) -> int:
        """For a cluster. Scoring on the way takes about as long as solving."""
        seconds = self.budget(cell.dataset).get("seconds", 60)
        return 10 + round(4 * seconds * (len(cell.seeds) + 1) / 60)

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
                points = list(self.grid(solver)) if self.is_rule(solver) else [TUNED]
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
        return sorted(set(entry.files.values())) if entry.form else []

    def own_files(self) -> list[DataPath]:
        own = (entry for entry in self.datasets.values() if not entry.form)
        return [DataPath(path) for entry in own for path in entry.files.values()]

    def checksums(self) -> dict[str, str | None]:
        """For run.json. Those of `own_files` are not known yet."""
        known = {f"{DOWNLOADS}/{name}": row.sha256 for name, row in self.run.manifest.items()}
        return {
            f"{name}.{key}": known[path] if entry.form else None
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
            "solvers": {name: self._about_solver(name) for name in self.solvers},
            "datasets": {name: self._about_dataset(name) for name in self.datasets},
            "grids": {name: self.grid(name) for name in self.tuned},
            "clock": "iterations" if section["budget"]["iterations"] else "seconds",
            **{key: section[key] for key in ("seeds", "tune_seeds", "cost", "metrics", "alone")},
        }

    def _about_solver(self, name: str) -> Settings:
        preset = self.run.settings["presets"].get(name)
        about = {"label": preset and preset.get("label", name), "summary": "", "options": {}}
        if name in self._broken:
            return about | {"cost": ""}
        method, grid = self.run.methods[name], self.settings["tune"].get(name, ())
        cost = (
            "" if method.is_rule else find_solver_or_peer(method.solver).cost_under(method.options)
        )
        idle = {*grid, *(count for count in _COUNTS if count not in (preset or ()))}
        options = {key: value for key, value in method.options.items() if key not in idle}
        named = cost if isinstance(cost, str) else f"beta {cost:g}"
        return about | {"summary": method.summary, "options": options, "cost": named}

    def _about_dataset(self, name: str) -> Settings:
        entry, obstacles = self.datasets[name], {s: self.obstacle(s, name) for s in self.solvers}
        return {
            **{key: getattr(entry, key) for key in ("about", "kind", "credit", "is_demo")},
            "shape": self.forms[name].shape,
            "ranks": [rank for dataset, rank in self.problems_met if dataset == name],
            "budget": next(iter(self.budget(name).values())),
            "obstacles": {solver: found for solver, found in obstacles.items() if found},
        }
