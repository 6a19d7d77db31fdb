"""Choose the number of atoms by how well each rank predicts entries that it never saw."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.matrices import Matrix
from sparsenmf.core.checks import checked_count, checked_rank
from sparsenmf.core.held_out import PARTS, Fold, part_count
from sparsenmf.core.problem import checked_problem
from sparsenmf.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FOLDS = 5
ENOUGH_HIDDEN = 50_000  # non-zero entries; a large matrix needs no second fold
MAX_SEARCHED_RANK = 256
PATIENCE = 5  # ranks without a gain that end the default search
# Without noise the error falls for ever, as fits converge. A gain below this share of the
# data's variance earns no atom.
NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class RankSelection:
    """The chosen ``rank``, with the held-out error and its standard error at each rank tried.

    Errors are mean squared errors as a share of the data's mean square.
    """

    rank: int
    ranks: np.ndarray
    errors: np.ndarray
    standard_errors: np.ndarray

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the evidence on ``ax``, or on a new pyplot figure."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        ax.errorbar(self.ranks, self.errors, self.standard_errors, marker="o", markersize=3)
        ax.axvline(self.rank, color="C3", linestyle="--", label=f"chosen: {self.rank}")
        ax.set(xlabel="rank", ylabel="held-out squared error / mean square of the data")
        ax.locator_params(axis="x", integer=True)
        if self.errors.min() > 0 and self.errors.max() > 10 * self.errors.min():
            ax.set_yscale("log")
        ax.legend()
        return ax


def select_rank(
    data: ArrayLike | Matrix,
    ranks: Iterable[int] | None = None,
    *,
    seed: int | None = 0,
    callback: Callable[[int, float], object] | None = None,
    weights: ArrayLike | Matrix | None = None,
    missing: str = "error",
    device: str = "cpu",
) -> RankSelection:
    """Choose a rank for ``data`` by cross-validation on scattered entries (Wold, 1978).

    Rows and columns are shuffled into ten groups each, and one group of rows is hidden in each
    group of columns. ``hals`` is fitted to the rest at each rank. This is repeated on up to five
    different tenths, until 50,000 non-zero entries have been hidden. The choice is the smallest
    rank that predicts them within half a standard error of the best. A gain under 0.01% of the
    data's variance does not count, which settles data with no noise.

    Parameters
    ----------
    data : array or SciPy sparse matrix, features x samples
        Non-negative. Sparse data stays sparse. Memory is needed for a few copies of it.
    ranks : iterable of int, optional
        The candidates. By default every rank up to 32 and then steps of a tenth, up to 256 or
        the shorter side of the data, until five in a row bring no gain.
    seed : int
        Fixes the hidden entries and the starts.
    callback : callable, optional
        Called as ``callback(rank, error)`` after each rank.
    weights, missing, device
        As in ``factorize``.

    Warns if the choice is the largest rank tried. Raises ``InputError`` on bad data or ranks.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> select_rank(rng.random((30, 3)) @ rng.random((3, 80)), range(1, 7)).rank
    3
    """
    problem = checked_problem(data, weights, missing, device)
    shape, filled = problem.data.shape, problem.nonzero_cells()
    if min(shape) < 2 or problem.known_cells() < PARTS or not filled:
        raise InputError(
            f"Choosing a rank needs 2 rows, 2 columns and {PARTS} cells at least, not all zero. "
            "Give a rank yourself."
        )
    candidates = _ladder(shape) if ranks is None else _checked(ranks, shape)
    rng = np.random.default_rng(None if seed is None else checked_count(seed, "seed", 0))
    orders = [rng.permutation(side) for side in shape]
    fold_count = min(MAX_FOLDS, part_count(shape), -(-ENOUGH_HIDDEN * PARTS // filled))
    problem.check_room(candidates[-1])
    shared = problem.data, problem.weights, orders[0], orders[1]
    folds = [
        Fold(*shared, number, device).errors(candidates, stream)
        for number, stream in enumerate(rng.spawn(fold_count))
    ]
    energy = problem.energy()
    mean_square = energy / problem.known_cells()
    negligible = max(NEGLIGIBLE * min(problem.scatter(0), problem.scatter(1)) / energy, 1e-10)

    errors, standard_errors = [], []
    with using_threads(None):
        for rank, sums in zip(candidates, zip(*folds, strict=True), strict=True):
            count, total, squares = np.sum(sums, axis=0)
            count = max(count, 1)
            errors.append(float(total / count / mean_square))
            spread = np.sqrt(max(squares - total**2 / count, 0))
            standard_errors.append(float(spread / count / mean_square))
            best = int(np.argmin(errors))
            good_enough = errors[best] + standard_errors[best] / 2 + negligible
            chosen = int(np.argmax(np.array(errors) <= good_enough))
            if callback:
                callback(rank, errors[-1])
            if ranks is None and len(errors) - chosen > PATIENCE:
                break
    if 0 < chosen == len(candidates) - 1:
        warnings.warn(
            f"The largest rank tried, {candidates[-1]}, predicts best; a larger one may be better.",
            stacklevel=2,
        )
    tried = np.array(candidates[: len(errors)])
    return RankSelection(candidates[chosen], tried, np.array(errors), np.array(standard_errors))


def _ladder(shape: tuple[int, ...]) -> list[int]:
    top, ranks = min(*shape, MAX_SEARCHED_RANK), [1]
    while ranks[-1] < top:
        ranks.append(min(top, ranks[-1] + (1 if ranks[-1] < 32 else ranks[-1] // 10)))
    return ranks


def _checked(ranks: Iterable[int], shape: tuple[int, ...]) -> list[int]:
    distinct = {checked_rank(rank, shape) for rank in ranks} if np.iterable(ranks) else None
    if not distinct:
        raise InputError(f"ranks must list the candidates, as range(1, 21) does, not {ranks!r}.")
    return sorted(distinct)
