"""Held-out errors under a divergence: split each count in two, or else hide scattered cells."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from sparsenmf.backends.matrices import Matrix, is_sparse, stored_model
from sparsenmf.backends.sparse.layout import holding
from sparsenmf.core import beginning
from sparsenmf.core.descent import Descent
from sparsenmf.core.exchange import widened
from sparsenmf.core.plan import Plan, Stop, plan_for
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.scaled_squares import ScaledSquares, suits_squares
from sparsenmf.core.starts import Factors
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.weights import Weights

HELD_COUNTS, HELD_CELLS = 0.2, 0.1  # shares
_STOP, _SQUARES_STOP = Stop(100, 3e-4, 2), Stop(300, 3e-4, 3)
_LEAST_PREDICTION = 0.01  # of the model of rank 1, since a zero could cost without bound
_MOST_DISPERSION = 1.5  # past about 2, an atom gains by fitting noise that both parts share
_JUDGED_FEATURES, _JUDGED_SAMPLES = (40, 200), 400  # excess noise may lie in the largest alone
_ROUNDING = 1e-6


def is_poisson(problem: Problem) -> bool:
    """Whether the data are counts whose noise is no more than Poisson, so that they can be split.

    The noise shows in the median singular value of abundant features, each over its deviation.
    """
    data = problem.data
    counts = (data.data if is_sparse(data) else data) * np.float32(problem.unit)
    if problem.weights or counts.max() >= 2**24 or (counts != np.rint(counts)).any():
        return False
    rows = np.argsort(-problem.mean_sample(), kind="stable")[: max(_JUDGED_FEATURES)]
    part = data[:, :: data.shape[1] // _JUDGED_SAMPLES + 1][rows]
    part = (part.toarray() if is_sparse(part) else part) * np.float64(problem.unit)
    if not (part := part[part.any(axis=1)][:, part.any(axis=0)]).size:
        return False
    expected = np.outer(part.sum(axis=1), part.sum(axis=0)) / part.sum()
    tops = ((part / np.sqrt(expected))[:count] for count in _JUDGED_FEATURES)
    noises = (np.median(np.linalg.svdvals(top)) ** 2 / max(top.shape) for top in tops)
    return max(noises) < _MOST_DISPERSION


class CellFold:
    """What the fit sees is ``known``. ``truth`` lists the cells that it must predict."""

    def __init__(
        self,
        problem: Problem,
        beta: float,
        splits_counts: bool,
        fixed: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        self._cost, self._fixed, self._splits = find_cost(beta), fixed, splits_counts
        self._plan = plan_for(Request("beta", {"beta": beta}))
        self.known, self.truth, self._counts = (_split if splits_counts else _hidden)(problem, rng)
        data, self._largest = problem.data, float(problem.data.max())
        sums = data.sum(axis=0).astype(np.float64)
        margins = problem.mean_sample()[:, None], sums[None] / sums.mean()
        self._floor = float(problem.backend.floor)
        self._least = _LEAST_PREDICTION * stored_model(self.truth, *margins) + self._floor
        sizes = self._counts * self.truth.data.astype(np.float64) ** beta
        # The count of the cells, and their summed error under the model of rank 1.
        self.reference = self._error_sums(*margins)[:2] + np.array([0, _ROUNDING * sizes.sum()])

    def errors(self, ranks: Iterable[int], rng: np.random.Generator) -> Iterator[np.ndarray]:
        """As ``Fold.errors``."""
        descent = Descent(self.known, self._plan.solver, self._plan.options, fixed=self._fixed)
        fits: Iterator[tuple[np.ndarray, np.ndarray]]
        # On large counts, KL's own updates are so slow that extra atoms would gain by speed alone.
        if self._cost.degree == 1 and suits_squares(descent):
            squares = ScaledSquares(self.known)
            starts = map(squares.start_from, _grown(squares.descent, ranks, _SQUARES_STOP, rng))
            fits = (_fitted(descent, start, _STOP) for start in starts)
        else:
            fits = _grown(descent, ranks, _STOP, rng)
        for atoms, activations in fits:
            yield self._error_sums(atoms, activations / (1 - HELD_COUNTS * self._splits))

    def _error_sums(self, atoms: np.ndarray, activations: np.ndarray) -> np.ndarray:
        truth, share = self.truth, HELD_COUNTS if self._splits else 1.0
        model = stored_model(truth, atoms, activations)
        seen = self._cost.observed(truth.data.astype(np.float64), self._floor)
        bounded = np.maximum(np.minimum(model, self._largest), self._least)
        costs = self._counts * self._cost.value(seen, share * bounded)
        if not self._splits:
            return np.array([truth.nnz, costs.sum(), costs @ costs])
        # Under KL, each cell with no held-out count costs its model.
        whole = atoms.sum(axis=0, dtype=np.float64) @ activations.sum(axis=1, dtype=np.float64)
        rest, cells = share * max(whole - model.sum(), 0), math.prod(truth.shape)
        least_squares = rest**2 / max(cells - truth.nnz, 1)
        return np.array([cells, costs.sum() + rest, costs @ costs + least_squares])


def _fitted(descent: Descent, factors: Factors, stop: Stop) -> Factors:
    descent.run(*factors, stop)
    return factors


def _grown(
    descent: Descent, ranks: Iterable[int], stop: Stop, rng: np.random.Generator
) -> Iterator[Factors]:
    """A fit at each rank, which begins from the one before."""
    known, factors = descent.problem, None
    cost = find_cost(descent.solver.cost_under(descent.options))
    sizes = known.data.sum(axis=0).astype(np.float64) ** cost.degree
    for rank in ranks:
        if factors is None:
            plan, seed = Plan(descent.solver, descent.options, stop), int(rng.integers(2**32))
            factors = beginning.from_name(descent, rank, "random", seed, plan)[1:]
        else:
            factors = widened(known, cost, factors, rank - len(factors[1]), sizes, rng)
        yield _fitted(descent, factors, stop)


_Parts = tuple[Problem, Matrix, Any]  # the known problem, the truth, and its cells' weights


def _split(problem: Problem, rng: np.random.Generator) -> _Parts:
    """The parts of a Poisson count that is split binomially are independent (Neufeld, 2024)."""
    stored = csc_array(problem.data, copy=True)
    stored.eliminate_zeros()
    counts = np.rint(stored.data * np.float64(problem.unit)).astype(np.int64)
    held = (rng.binomial(counts, HELD_COUNTS) / problem.unit).astype(np.float32)
    known = holding(stored.data - held, stored)
    truth = holding(held, stored).copy()
    truth.eliminate_zeros()
    return replace(problem, data=known if is_sparse(problem.data) else _dense(known)), truth, 1.0


def _hidden(problem: Problem, rng: np.random.Generator) -> _Parts:
    """About a tenth of the cells, but not so many zeros that sparse data would grow much."""
    data, weights = problem.data, problem.weights
    places: tuple[np.ndarray, ...]
    if weights and not weights.elsewhere:
        rows, columns = weights.cells.nonzero()
        picks = rng.choice(len(rows), math.ceil(HELD_CELLS * len(rows)), replace=False)
        places = rows[picks], columns[picks]
    else:
        cells = math.prod(data.shape)
        count = min(math.ceil(HELD_CELLS * cells), 2 * problem.nonzero_cells())
        places = np.unravel_index(np.unique(rng.integers(cells, size=count)), data.shape)
    marks = csc_array((np.ones(len(places[0]), np.float32), places), data.shape)
    places = marks.tocoo().coords
    truth, counts = holding(data[places], marks), _weights_at(weights, places)
    if not is_sparse(data):
        kept = np.ones(data.shape, np.float32, "F") if not weights else weights.cells.copy("F")
        kept[places] = 0
        known = _dense(np.where(kept > 0, data, 0))
        return replace(problem, data=known, weights=Weights(_dense(kept))), truth, counts
    both = holding(np.full(data.nnz, 2, np.float32), data) + marks
    both.indices, both.indptr = both.indices.astype(np.int32), both.indptr.astype(np.int32)
    places, is_kept = both.tocoo().coords, both.data == 2
    known, kept = (holding(v * is_kept, both) for v in (data[places], _weights_at(weights, places)))
    weights = Weights(kept, weights.elsewhere if weights else 1.0)
    return replace(problem, data=known, weights=weights), truth, counts


def _weights_at(weights: Weights | None, places: Any) -> np.ndarray:
    if not weights:
        return np.ones(len(places[0]), np.float32)
    if not weights.elsewhere:
        return weights.cells[places]
    return holding(weights.cells.data - 1, weights.cells)[places] + 1


def _dense(matrix: Matrix) -> np.ndarray:
    array = matrix.toarray("F") if is_sparse(matrix) else np.asfortranarray(matrix)
    array.flags.writeable = False
    return array
