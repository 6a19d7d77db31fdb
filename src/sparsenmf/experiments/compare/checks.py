"""Name a fault in a grid or a data set before any job starts."""

import re
from math import prod
from pathlib import Path

from sparsenmf.backends.matrices import is_sparse
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.experiments.compare.catalog import Entry, Form
from sparsenmf.experiments.compare.dataset import TRUTHS
from sparsenmf.experiments.compare.grids import points_of
from sparsenmf.experiments.compare.planted import kept_count
from sparsenmf.pipeline.run import Run

_MOST_POINTS = 200
_MOST_PLANTED_CELLS = 2 * 10**7
_ASKED_OPTION = re.compile(r"""(?:problem_option\(|get\(|\[)\s*["'](\w+)["']""")


def check_grid(run: Run, name: str, grid: dict[str, list]) -> None:
    method = run.methods[name]
    known = set(method.options)
    if method.is_rule:
        # A rule declares no options, so those that its file asks for by name count as known.
        rule = run.root / "workflow" / "solvers" / f"{method.solver}.smk"
        known |= set(_ASKED_OPTION.findall(rule.read_text("utf-8")))
    try:
        if "seed" in grid:
            raise InputError("seed is no option: a solver gets that of each start.")
        if unknown := [option for option in grid if option not in known]:
            raise unknown_name(f"{method.solver} option", unknown[0], known)
        if (size := prod(map(len, grid.values()))) > _MOST_POINTS:
            raise InputError(f"The grid has {size:,} points. Try at most {_MOST_POINTS}.")
        for values in points_of(grid).values():
            run.methods.varied(name, values)
    except InputError as error:
        raise InputError(f"In compare.tune.{name}: {error}") from error


def checked_form(entry: Entry, cost: str) -> Form:
    """A user's files are read whole, as their job will read them."""
    try:
        form = _with_side(entry, entry.form) if entry.form else _read_form(entry)
        if recipe := entry.reading.get("recipe"):
            _check_recipe(**recipe)
        features, samples = form.shape
        if (rank := max(entry.ranks or [form.rank])) > min(form.shape):
            raise InputError(
                f"Rank {rank} is impossible for {features:,} features and {samples:,} samples. "
                f"Give `ranks` from 1 to {min(form.shape):,}."
            )
        if (cost == "itakura_saito" and form.has_zeros) or (cost == "beta_half" and form.is_sparse):
            raise InputError(f"Its zeros rule out the cost {cost}. Set compare.cost to kl.")
    except InputError as error:
        raise InputError(f"In the data set {entry.name}: {error}") from error
    return form


def _check_recipe(
    features: int, samples: int, rank: int, activation_sparsity: float, purity: float, **_: object
) -> None:
    if features * samples > _MOST_PLANTED_CELLS:
        raise InputError(f"A generated matrix has at most {_MOST_PLANTED_CELLS:,} cells.")
    if rank > min(features, samples):
        raise InputError(f"Its rank, {rank}, must be at most its features and its samples.")
    if purity * (count := kept_count(rank, activation_sparsity)) < 1 - 1e-9:
        raise InputError(
            f"Each sample mixes {count} of its atoms, so purity must be at least 1/{count}. Raise "
            "it, or lower activation_sparsity."
        )


def _paths(entry: Entry) -> dict[str, Path]:
    return {key: Path(path) for key, path in entry.files.items()}


def _with_side(entry: Entry, form: Form) -> Form:
    if "side" not in entry.reading:
        return form
    from sparsenmf.experiments.compare.sources import read_side

    arrays = read_side(_paths(entry), entry.reading["side"])
    return form._replace(side={**form.side, **{n: is_sparse(a) for n, a in arrays.items()}})


def _read_form(entry: Entry) -> Form:
    """The usual rank is the number of true atoms, or else of classes."""
    from sparsenmf.experiments.compare.sources import read

    data = read(_paths(entry), **entry.reading)
    truths = tuple(name for name in TRUTHS if getattr(data, name) is not None)
    side = {name: is_sparse(array) for name, array in data.side.items()}
    form = Form(data.matrix.shape, data.is_sparse, data.has_zeros, truths=truths, side=side)
    rank = min(form.rank, max(min(form.shape) // 2, 1))
    if data.true_atoms is not None:
        rank = data.true_atoms.shape[1]
    elif data.labels is not None:
        rank = len(set(data.labels))
    return form._replace(rank=rank)
