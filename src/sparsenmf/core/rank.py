"""Choose the number of atoms by how well each rank predicts entries that it never saw."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.matrices import Matrix
from sparsenmf.core import advice
from sparsenmf.core.checks import checked_rank
from sparsenmf.core.held_out import PARTS, Fold, part_count
from sparsenmf.core.held_out_cells import HELD_CELLS, CellFold, is_poisson
from sparsenmf.core.plan import plan_for
from sparsenmf.core.preparing import given_atoms, held_atoms, prepared
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.sampling import drawn_sample
from sparsenmf.core.streamed_problem import StreamedProblem, problem_for
from sparsenmf.errors import InputError
from sparsenmf.objectives.costs import find_cost
from sparsenmf.solvers import find_solver

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FOLDS = 5
ENOUGH_HIDDEN = 50_000  # non-zero entries; a large matrix needs no second fold
MAX_SEARCHED_RANK = 256
PATIENCE = 5  # ranks without a gain that end the default search
# Without noise the error falls for ever, as fits converge. A gain below this share of the
# data's variance earns no atom.
NEGLIGIBLE = 1e-4
# In data that is mostly zeros, as text is, an atom can rest on a few cells. Once those are hidden
# it predicts without bound, unless they count a little as zeros. Its curve is also rough, so it
# gets more folds and a wider margin. These three were chosen on TDT2.
MOSTLY_EMPTY, DAMPING, EMPTY_FOLDS = 0.1, 0.1, 3
_CLEAR_ERRORS, _CLEAR_RATIO = 3, 2


@dataclass(frozen=True, eq=False)
class RankSelection:
    """The chosen ``rank``, with the held-out error and its standard error at each rank tried.

    Squared errors are shares of the data's mean square. Under another ``beta``, errors are shares
    of that of the model of rank 1, row mean x column mean.
    """

    rank: int
    ranks: np.ndarray
    errors: np.ndarray
    standard_errors: np.ndarray
    beta: float = 2.0

    @property
    def is_clear(self) -> bool:
        """Whether the chosen rank stands out from those tried on both sides of it.

        Its last atom must gain three standard errors, and twice what all later ones gain together.
        """
        place = int(np.searchsorted(self.ranks, self.rank))
        if not 0 < place < len(self.ranks) - 1:
            return False
        before, error = self.errors[place - 1 : place + 1]
        later = error - self.errors[place:].min()
        gain, atoms = before - error, self.rank - self.ranks[place - 1]
        is_real = gain > _CLEAR_ERRORS * self.standard_errors[place]
        return bool(is_real and gain / atoms > _CLEAR_RATIO * later)

    def __repr__(self) -> str:
        return f"<RankSelection: {self._verdict()}, of {self.ranks[0]} to {self.ranks[-1]}>"

    def _verdict(self) -> str:
        return f"rank {self.rank}" + " (no rank stands out)" * (not self.is_clear)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the evidence on ``ax``, or on a new pyplot figure."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        ax.errorbar(self.ranks, self.errors, self.standard_errors, marker="o", markersize=3)
        ax.axvline(self.rank, color="C3", linestyle="--", label=f"chosen: {self._verdict()}")
        error = f"divergence (beta {self.beta:g}) / that of rank 1"
        if self.beta == 2:
            error = "squared error / mean square of the data"
        ax.set(xlabel="rank", ylabel=f"held-out {error}")
        ax.locator_params(axis="x", integer=True)
        if self.errors.min() > 0 and self.errors.max() > 10 * self.errors.min():
            ax.set_yscale("log")
        ax.legend()
        return ax


def select_rank(
    data: ArrayLike | Matrix,
    ranks: Iterable[int] | None = None,
    *,
    beta: float | None = None,
    preprocess: str | None = None,
    dictionary: ArrayLike | Factorization | None = None,
    seed: int | None = 0,
    callback: Callable[[int, float], object] | None = None,
    weights: ArrayLike | Matrix | None = None,
    missing: str = "error",
    device: str = "cpu",
) -> RankSelection:
    """Choose a rank for ``data`` by cross-validation on scattered entries (Wold, 1978).

    A tenth of the cells is hidden, and the rest is fitted at each rank. This is repeated up to five
    times, until 50,000 non-zero entries have been hidden. The choice is the smallest rank that
    predicts them within half a standard error of the best. A gain under 0.01% of the data's
    variance does not count, which settles data with no noise. Check the result's ``is_clear``.

    Under least squares, data that is over 90% zeros gets three folds at least and a whole standard
    error. Under KL, a fifth of each count is split off binomially instead, unless the counts are
    noisier than Poisson ones.

    Parameters
    ----------
    data : array or SciPy sparse matrix, features x samples
        Non-negative. Sparse data stays sparse. Memory is needed for a few copies of it. Of data
        that ``factorize`` would stream, a random sample of 128 MB is used.
    ranks : iterable of int, optional
        The candidates. By default every rank up to 32 and then steps of a tenth, up to 256 or
        the shorter side of the data, until five in a row bring no gain.
    beta : float, optional
        The cost that you will fit with: 1 for KL. By default least squares.
    preprocess : str, optional
        As in ``factorize``. It is applied first, to all the data.
    dictionary : optional
        Atoms that are held at every rank, as in ``factorize``. The ranks count them.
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
    options = {} if beta is None else {"beta": beta}
    request = Request(options=options, dictionary=dictionary, preprocess=preprocess, seed=seed)
    return choose_rank(problem_for(data, None, weights, missing, device), request, ranks, callback)


def choose_rank(
    problem: Problem,
    request: Request,
    ranks: Iterable[int] | None = None,
    callback: Callable[[int, float], object] | None = None,
) -> RankSelection:
    """``select_rank``, under the cost, preprocessing and fixed atoms that a fit would have."""
    plan, problem = plan_for(request), prepared(problem, request)
    if isinstance(problem, StreamedProblem):
        problem = drawn_sample(problem, request.seed).problem
    beta = float(find_cost(plan.solver.cost_under(plan.options)).degree)
    shape, filled = problem.data.shape, problem.nonzero_cells()
    if min(shape) < 2 or problem.known_cells() < PARTS or not filled:
        raise InputError(
            f"Choosing a rank needs 2 rows, 2 columns and {PARTS} cells at least, not all zero. "
            "Give a rank yourself."
        )
    fixed, solver = None, find_solver("beta")
    if request.dictionary is not None:
        fixed = held_atoms(problem, given_atoms(problem, request), solver)
    least = 1 if fixed is None else fixed.shape[1]
    candidates = _ladder(shape, least) if ranks is None else _checked(ranks, shape, least)
    problem = problem.for_solver(solver, {"beta": beta})
    problem.check_room(candidates[-1])

    errors, standard_errors = [], []
    with using_threads(request.threads):
        rng = np.random.default_rng(request.seed)
        trial = (
            _squares(problem, fixed, rng) if beta == 2 else _divergence(problem, beta, fixed, rng)
        )
        streams = zip(trial.folds, rng.spawn(len(trial.folds)), strict=True)
        curves = [fold.errors(candidates, stream) for fold, stream in streams]
        for rank, sums in zip(candidates, zip(*curves, strict=True), strict=True):
            count, total, squares = np.sum(sums, axis=0)
            count = max(count, 1)
            errors.append(float(total / count / trial.unit))
            spread = np.sqrt(max(squares - total**2 / count, 0))
            standard_errors.append(float(spread / count / trial.unit))
            best = int(np.argmin(errors))
            good_enough = errors[best] + trial.margin * standard_errors[best] + trial.negligible
            chosen = int(np.argmax(np.array(errors) <= good_enough))
            if callback:
                callback(rank, errors[-1])
            if ranks is None and len(errors) - chosen > PATIENCE:
                break
    if 0 < chosen == len(candidates) - 1:
        advice.warn(
            f"The largest rank tried, {candidates[-1]}, predicts best; a larger one may be better."
        )
    tried = np.array(candidates[: len(errors)])
    return RankSelection(
        candidates[chosen], tried, np.array(errors), np.array(standard_errors), beta
    )


class _Trial(NamedTuple):
    folds: Sequence[Fold | CellFold]
    unit: float  # the error of a cell that is given as 1
    negligible: float
    margin: float = 0.5  # standard errors above the best that are as good


def _fold_count(filled: int, hidden_share: float) -> int:
    return min(MAX_FOLDS, math.ceil(ENOUGH_HIDDEN / hidden_share / filled))


def _squares(problem: Problem, fixed: np.ndarray | None, rng: np.random.Generator) -> _Trial:
    shape, filled, energy = problem.data.shape, problem.nonzero_cells(), problem.energy()
    count, damping, margin = _fold_count(filled, 1 / PARTS), 0.0, 0.5
    if not problem.weights and filled < MOSTLY_EMPTY * math.prod(shape):
        count, damping, margin = max(count, EMPTY_FOLDS), DAMPING, 1.0
    rows, columns = (rng.permutation(side) for side in shape)
    folds = [
        Fold(problem.data, problem.weights, rows, columns, number, problem.device, damping, fixed)
        for number in range(min(count, part_count(shape)))
    ]
    negligible = max(NEGLIGIBLE * min(problem.scatter(0), problem.scatter(1)) / energy, 1e-10)
    return _Trial(folds, energy / problem.known_cells(), negligible, margin)


def _divergence(
    problem: Problem, beta: float, fixed: np.ndarray | None, rng: np.random.Generator
) -> _Trial:
    splits = beta == 1 and is_poisson(problem)
    count = _fold_count(problem.nonzero_cells(), 1 if splits else HELD_CELLS)
    folds = [CellFold(problem, beta, splits, fixed, rng) for _ in range(count)]
    cells, errors = np.sum([fold.reference for fold in folds], axis=0)
    return _Trial(folds, errors / cells or 1.0, NEGLIGIBLE)


def _ladder(shape: tuple[int, ...], least: int) -> list[int]:
    top, ranks = min(*shape, MAX_SEARCHED_RANK), [least]
    while ranks[-1] < top:
        ranks.append(min(top, ranks[-1] + (1 if ranks[-1] < 32 else ranks[-1] // 10)))
    return ranks


def _checked(ranks: Iterable[int], shape: tuple[int, ...], least: int) -> list[int]:
    distinct = {checked_rank(rank, shape) for rank in ranks} if np.iterable(ranks) else None
    if not distinct:
        raise InputError(f"ranks must list the candidates, as range(1, 21) does, not {ranks!r}.")
    if min(distinct) < least:
        raise InputError(f"The ranks count the {least} given atoms, so begin them at {least}.")
    return sorted(distinct)
