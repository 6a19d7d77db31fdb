"""The piano paper's own cells, and the recordings behind each setup."""

import re
from collections.abc import Iterable
from dataclasses import replace
from math import ceil, inf
from pathlib import Path
from urllib.parse import unquote

from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.errors import InputError
from sparsenmf.experiments.piano.cells import CELL, SUPERVISED, Cell, Rows
from sparsenmf.experiments.piano.recordings import Recordings, find_recordings, select_pieces
from sparsenmf.pipeline.experiment import Reproduction
from sparsenmf.pipeline.run import Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup
from sparsenmf.pipeline.stamps import DataPath

_SYNTHETIC_SOLVERS = {"multiplicative", "nmf_l0"}
_COST_OPTIONS = {"hellinger": "delta", "beta": "beta"}  # the option that changes each cost
_EXCERPT_SECONDS = 30
_FEWEST_PIECES = 19  # a verdict needs as many pieces as the compact edition has


class PaperPlan(Reproduction):
    default_edition = "compact"
    measured = "piano_counts"
    variable = r"piano\.(pieces|seeds|(comb|sweep)\.\w+)"

    def __init__(self, name: str, run: Run) -> None:
        super().__init__(name, run)
        section = self.settings
        run.methods.check_names([*section["one_cell"], *section["timing"]["skip"]])
        if section["isolated"] and self.is_listed and self.edition != "own":
            raise InputError("piano.isolated is for your own recordings. Set piano.edition to own.")
        self.recordings = find_recordings(section, run) if self.solvers else Recordings()
        self.supervised = [n for n, solver in run.methods.solver_of.items() if solver == SUPERVISED]
        if not self.recordings.isolated and {*self.supervised} & {*self.solvers}:
            self.solvers = [solver for solver in self.solvers if solver not in self.supervised]
            run.notices.append("Leaving out the solver supervised, which needs piano.isolated.")
        cells = self.cells(self.base)
        self.timed: dict[str, Cell] = {}  # the first cell of each solver that is timed
        for cell in cells if section["timing"]["repeats"] else []:
            method = run.methods[cell.solver]
            if not (method.labelled or method.is_rule or cell.solver in section["timing"]["skip"]):
                self.timed.setdefault(cell.solver, cell)
        # By tree: the recordings of each setup that has audio of its own, and how it alters them.
        self.sources = {self.base.tree: self.recordings}
        self.versions: dict[str, str] = {}
        own = self.recordings.files if self.edition == "own" else []
        self.largest_own_mb = max((Path(file).stat().st_size for file in own), default=0) / 1e6
        if cells:
            # The pictures show hit's largest joint cell, or the nearest thing to it.
            self.example = max(
                cells, key=lambda c: (c.solver == "hit", c.scope == "joint", c.atoms)
            )
            self._check_ranks(cells)
            self._judge_protocol()
            self._list_results(cells)

    def parse_cell(self, solver: str, text: str) -> Cell:
        scope, atoms, seed = re.findall(CELL, text)[0]
        return Cell(solver, scope, int(atoms), int(seed))

    def joint_cell(self, solver: str, atoms: int, seed: int) -> Cell:
        return Cell(
            solver, "joint", len(KEYS) if self.run.methods[solver].labelled else atoms, seed
        )

    def pieces(self, setup: Setup) -> list[str]:
        if setup.base is None:
            return list(self.sources[setup.tree].pieces)
        return select_pieces(setup.settings["piano"]["pieces"], self.recordings.pieces)

    @property
    def every_piece(self) -> set[str]:
        """The pieces of all setups together."""
        return {piece for recordings in self.sources.values() for piece in recordings.pieces}

    def source_tree(self, tree: str) -> str:
        """The setup whose recordings this one uses."""
        return tree if tree in self.sources else self.base.tree

    def names(self, tree: str) -> list[str]:
        return list(map(unquote, self.pieces(self.setups[tree])))

    def files(self, tree: str, kind: str) -> list[DataPath]:
        """The pieces' `audio` or `labels`."""
        pieces = self.sources[self.source_tree(tree)].pieces
        return [getattr(pieces[piece], kind) for piece in self.pieces(self.setups[tree])]

    def made(self, files: Iterable[str]) -> list[str]:
        """Those of the recordings' files that rules make."""
        return [] if self.edition == "own" else list(map(str, files))

    def timing(self, solver: str) -> Settings:
        """The settings of a timing job."""
        method, timing = self.run.methods[solver], self.settings["timing"]
        sizes = {"atoms": self.timed[solver].atoms, "frames": timing["frames"]}
        return {
            "solver": method.solver,
            "options": method.options,
            "repeats": timing["repeats"],
        } | sizes

    def matrix_tree(self, setup: Setup) -> str:
        """A variant has a matrix and a truth of its own only if it changes the pieces."""
        is_shared = setup.base and setup.settings["piano"]["pieces"] == self.settings["pieces"]
        return self.base.tree if is_shared else setup.tree

    def add_setup(self, tree: str, name: str, recordings: Recordings) -> Setup:
        """A setup that shares no file with the run, since its audio differs."""
        self.sources[tree] = recordings
        return self.setups.setdefault(tree, replace(self.base, tree=tree, name=name))

    def altered(self, source: Setup, version: str) -> Setup:
        """The setup of a version of the source's audio; see beyond/versions.py."""
        tree = f"{source.tree}/variants/{version}"
        self.versions[tree] = version
        return self.add_setup(tree, version, self.sources[source.tree])

    def cells(self, setup: Setup) -> list[Cell]:
        sweep = setup.settings["piano"]["sweep"]
        if sweep["lowest_db"] > sweep["highest_db"]:
            raise InputError("The setting piano.sweep.lowest_db is above highest_db. Swap them.")
        listed = [
            Cell(solver, scope, atoms, seed)
            for solver in self.solvers
            if setup.allows("solvers", solver)
            for scope, atoms in self._sizes(solver)
            for seed in setup.settings["piano"]["seeds"]
        ]
        if setup.base is None:
            return listed
        # A variant changes nothing if it only names the run's pieces in another way. In the
        # compact edition, for example, `pieces: 19` picks the same ones as `pieces: all`.
        sets_pieces = self.matrix_tree(setup) == setup.tree
        if listed and sets_pieces and self.pieces(setup) == self.pieces(self.base):
            return []
        return [
            cell
            for cell in listed
            if setup.allows("cells", cell.size)
            and (
                cell.seed not in self.settings["seeds"]
                or setup.tree_of(cell, "counts") == setup.tree
            )
        ]

    def rows(self, setup: Setup) -> Rows:
        """A variant with fewer pieces brings its own baseline."""
        rows = []
        for cell in self.cells(setup):
            rows.append((setup.file(cell, "counts"), setup.named(cell._asdict())))
            if setup.base and (pieces := self.pieces(setup)) != self.pieces(self.base):
                labels = {**cell._asdict(), "pieces": list(map(unquote, pieces))}
                rows.append((self.base.file(cell, "counts"), setup.named(labels, ":baseline")))
        return rows

    def problems(self, setup: Setup, cell: Cell) -> list[str]:  # type: ignore[override]
        folder = f"{self.matrix_tree(setup)}/piano/problems/{cell.size}/seed-{cell.seed}"
        parts = 1 if cell.scope == "joint" else len(self.pieces(setup))
        return [f"{folder}/part-{part}" for part in range(parts)]

    def effort(self, setup: Setup, cell: Cell) -> float:
        """Work relative to 100 iterations at 88 atoms."""
        iterations = cell.stages(setup)["factors"].get("iterations", 100)
        return max(iterations, 100) * cell.atoms / (100 * 88)

    def cost_name(self, solver: str) -> str:
        """What a solver's costs measure. Only equal names may share an axis or a column."""
        method = self.run.methods[solver]
        option = _COST_OPTIONS.get(method.cost, "")
        if isinstance(value := method.options.get(option), int | float):
            return f"{method.cost}, {option} {value:g}"
        return method.cost

    def _sizes(self, solver: str) -> list[tuple[str, int]]:
        piano = self.settings
        sizes = [
            (scope, n) for scope in ("joint", "piece") for n in sorted(piano[f"{scope}_atoms"])
        ]
        if solver in self.supervised:
            return [("joint", len(KEYS))]
        if self.run.methods[solver].labelled:
            sizes = list(dict.fromkeys((scope, len(KEYS)) for scope, _ in sizes))
        return sizes[:1] if solver in piano["one_cell"] else sizes

    def _check_ranks(self, cells: list[Cell]) -> None:
        bins, seconds = self.recordings.bins, self.settings["seconds"]
        each = ceil(seconds / FRAME_SECONDS) if seconds else inf
        for cell in cells:
            frames = each * len(self.recordings.pieces) if cell.scope == "joint" else each
            if cell.atoms > max(bins, frames):
                raise InputError(
                    f"Rank {cell.atoms} is impossible for {bins} bins and {frames} frames. "
                    f"Use at most {max(bins, frames)} in piano.{cell.scope}_atoms."
                )

    def _judge_protocol(self) -> None:
        seconds = self.settings["seconds"]
        if self.edition in ("demo", "own"):
            self.scope["departure"] = f"this run uses {self.edition} data"
        elif not self.recordings.is_whole or seconds != _EXCERPT_SECONDS:
            self.scope["departure"] = "this run takes other pieces or seconds than the paper"
        is_short = (seconds or inf) < _EXCERPT_SECONDS
        are_few = len(self.recordings.pieces) < _FEWEST_PIECES
        if self.edition == "demo":
            demo = "Demo data cannot test the paper's claim."
            self.scope["withheld"] = {"data": demo, "synthetic": demo}
        elif self.edition != "own" and (is_short or are_few):
            self.scope["withheld"] = {"data": "This run uses too little of the paper's music."}

    def _list_results(self, cells: list[Cell]) -> None:
        synthetic, tree = self.run.settings["synthetic"], self.base.tree
        self.scope["scatter_deg"] = synthetic["scatter_deg"]
        self.scope["given_labels"] = [name for name in self.solvers if name in self.supervised]
        self.scope["uncombed"] = [name for name in self.solvers if self.run.methods[name].labelled]
        self.data = self.recordings.data
        self.measure("piano_counts.tsv", "piano_example.npz")
        self.figures = ["piano_scores", "piano_threshold", "piano_atoms", "piano_roll"]
        if self.timed:
            self.measure("piano_timings.tsv")
            self.figures.append("piano_cost_time")
        narrowed = self.run.settings["solvers"]
        if synthetic["seeds"] and (not narrowed or _SYNTHETIC_SOLVERS.issubset(narrowed)):
            self.measure("synthetic.tsv", "synthetic_example.npz")
            self.figures.insert(0, "piano_figure1")
            self.tables.append("piano_recovery")
        isolated = [f"{tree}/piano/isolated.npz"] if {*self.supervised} & {*self.solvers} else []
        self.targets = {
            "data": self.made(self.recordings.files),
            "preprocess": [f"{tree}/piano/truth.npz", *isolated],
            "factorize": [self.base.file(cell, "refit") for cell in cells],
            "label": [self.base.file(cell, "pitches") for cell in cells],
        }
