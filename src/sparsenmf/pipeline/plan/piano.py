"""The cells of the piano experiment."""

from math import ceil, inf
from typing import NamedTuple
from urllib.parse import unquote

from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.errors import InputError
from sparsenmf.pipeline.plan.data import Recordings, select_pieces
from sparsenmf.pipeline.plan.experiment import Experiment
from sparsenmf.pipeline.plan.settings import Settings

SUPERVISED = "supervised"  # learns nothing from the pieces, and does every dictionary's refit


class PianoCell(NamedTuple):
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

    def recipes(self, experiment: Experiment) -> dict[str, Settings]:
        solver, piano = experiment.solvers[self.solver], experiment.settings["piano"]
        return {
            "matrix": {"pieces": pieces(experiment)},
            "factors": {} if self.solver == SUPERVISED else solver.options,
            "refit": experiment.solvers[SUPERVISED].options,
            "pitches": {"comb": None if solver.labelled else piano["comb"]},
            "counts": piano["sweep"],
        }


def pieces(experiment: Experiment) -> list[str]:
    return select_pieces(experiment.settings["piano"]["pieces"], experiment.pieces)


def folder(experiment: Experiment) -> str:
    """Where the experiment's matrix and truth lie."""
    base = experiment.base or experiment
    return f"{base.tree if pieces(base) == pieces(experiment) else experiment.tree}/piano"


def _sizes(experiment: Experiment, solver: str) -> list[tuple[str, int]]:
    piano = experiment.settings["piano"]
    sizes = [(scope, n) for scope in ("joint", "piece") for n in sorted(piano[f"{scope}_atoms"])]
    if experiment.solvers[solver].labelled:
        sizes = list(dict.fromkeys((scope, len(KEYS)) for scope, _ in sizes))
    if solver == SUPERVISED:
        return [("joint", len(KEYS))]
    return sizes[:1] if solver in piano["one_cell"] else sizes


def cells(experiment: Experiment) -> list[PianoCell]:
    """Every cell. For a variant, only those that it changes or adds."""
    listed = [
        PianoCell(solver, scope, atoms, seed)
        for solver in experiment.names.get("piano", [])
        if solver in experiment.limits.get("solvers", [solver])
        for scope, atoms in _sizes(experiment, solver)
        for seed in experiment.settings["piano"]["seeds"]
    ]
    if experiment.base is None:
        return listed
    shared = set(cells(experiment.base))
    return [
        cell
        for cell in listed
        if cell.size in experiment.limits.get("cells", [cell.size])
        and (cell not in shared or experiment.tree_of(cell, "counts") == experiment.tree)
    ]


def example(experiment: Experiment) -> PianoCell:
    """The cell that the pictures show: hit's largest joint one, or the nearest thing to it."""
    return max(
        cells(experiment),
        key=lambda cell: (cell.solver == "hit", cell.scope == "joint", cell.atoms),
    )


def timed(experiment: Experiment) -> list[PianoCell]:
    """The first cell of each solver that is timed."""
    timing = experiment.settings["piano"]["timing"]
    first = {cell.solver: cell for cell in reversed(cells(experiment))}
    return [
        cell
        for name, cell in reversed(first.items())
        if timing["repeats"]
        and name not in timing["skip"]
        and not (experiment.solvers[name].labelled or experiment.solvers[name].is_rule)
    ]


def check(experiment: Experiment, recordings: Recordings) -> None:
    seconds = experiment.settings["piano"]["seconds"]
    each = ceil(seconds / FRAME_SECONDS) if seconds else inf
    for cell in cells(experiment):
        frames = each * len(recordings.pieces) if cell.scope == "joint" else each
        if cell.atoms > max(recordings.bins, frames):
            raise InputError(
                f"Rank {cell.atoms} is impossible for {recordings.bins} bins and {frames} frames. "
                f"Use at most {max(recordings.bins, frames)} in piano.{cell.scope}_atoms."
            )


def rows(experiments: list[Experiment]) -> list[tuple[str, Settings]]:
    """Each counts file with its labels. A variant with fewer pieces brings its own baseline."""
    found = []
    for each in experiments:
        for cell in cells(each):
            found.append((each.file(cell, "counts"), each.named(cell._asdict())))
            if each.base and pieces(each) != pieces(each.base):
                labels = {**cell._asdict(), "pieces": list(map(unquote, pieces(each)))}
                found.append((each.base.file(cell, "counts"), each.named(labels, ":baseline")))
    return found
