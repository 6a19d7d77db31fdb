"""Bring a user's data, weights and missing values into the one form that solvers take."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cuda.arrays import Array, to_gpu, to_host
from sparsenmf.backends.exact import total_cost
from sparsenmf.backends.matrices import (
    Matrix,
    dense_weights,
    floor_under,
    frozen,
    is_sparse,
    mean_of,
    stored_blocks,
)
from sparsenmf.backends.registry import backend_for
from sparsenmf.core.checks import checked_array, checked_peak, in_units, working_unit
from sparsenmf.core.devices import check_room, checked_device
from sparsenmf.core.frames import (
    Names,
    aligned_weights,
    is_annotated,
    kept_sparse,
    matrix_of,
    names_of,
    positions,
)
from sparsenmf.core.preprocessing import Preprocessing, learn, statistics
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.weights import Weights
from sparsenmf.solvers import Solver

MISSING = ("error", "ignore")
_FAINT_WEIGHT = 2.0**-20
_FAINT_FLOOR = 2.0**-62  # float32 still holds the square of its inverse
_MAX_SPREAD_CELLS = 10**8  # when a row or column of weights makes sparse data dense


@dataclass(frozen=True, eq=False)
class Problem:
    """Read-only float32 data and weights, each divided by its unit. Cells of no weight are zero."""

    data: Matrix
    weights: Weights | None
    unit: float
    weight_unit: float = 1.0
    device: str = "cpu"
    feature_names: Names = None
    sample_names: Names = None
    preprocessing: Preprocessing | None = None  # what the data has been through

    @cached_property
    def backend(self) -> Backend:
        return backend_for(self.data, self.weights, self.device)

    @property
    def excerpt(self) -> "Problem":
        """Samples that lie in memory, by which to advise."""
        return self

    @property
    def factor_shape(self) -> tuple[int, ...]:
        """How long the factors are in this process."""
        return self.data.shape

    def placed(self, factor: np.ndarray) -> Array:
        return factor if self.device == "cpu" else to_gpu(factor)

    def check_room(self, rank: int) -> None:
        if self.device != "cpu":
            check_room(self.data, rank, self.weights is not None)

    def check_solver(self, method: Solver, options: dict[str, Any]) -> None:
        if not self.known_cells():
            raise InputError("No cell is left to fit: all are missing or have no weight.")
        form = {"sparse": is_sparse(self.data), "weighted": self.weights is not None}
        if reason := method.refusal(self.data.shape, options, device=self.device, **form):
            raise InputError(reason)

    def for_solver(self, method: Solver, options: dict[str, Any]) -> "Problem":
        """Refuse what the solver cannot take, and make the data dense if it needs that."""
        self.check_solver(method, options)
        is_ratio = method.cost_under(options) == "itakura_saito"
        if is_ratio and (floor := floor_under(self.data, mean_of(self.data))) < _FAINT_FLOOR:
            # This cost knows no scale, and its terms would overflow at the faintest cells.
            gain = 2.0 ** math.ceil(math.log2(_FAINT_FLOOR / floor))
            data = self.data * np.float32(gain)
            data = frozen(data) if is_sparse(data) else _frozen(data)
            self = replace(self, data=data, unit=self.unit / gain)
        if not is_sparse(self.data) or method.sparse_under(options, self.device) != "dense":
            return self
        weights = self.weights and Weights(_frozen(dense_weights(self.weights, slice(None))))
        return replace(self, data=_frozen(self.data.toarray(order="F")), weights=weights)

    def of_features(self, names: Names) -> "Problem":
        """Without the named features that a dictionary with these names does not have."""
        if not (names and self.feature_names) or names == self.feature_names:
            return self
        rows = positions(names, self.feature_names, "The data lacks features of the dictionary")
        if not (extra := len(self.feature_names) - len(rows)):
            return self
        warnings.warn(
            f"Left out the features that the dictionary does not have: {extra:,}.", stacklevel=5
        )
        rows.sort()
        return replace(self._part(rows), feature_names=[self.feature_names[row] for row in rows])

    def of_samples(self, columns: np.ndarray) -> "Problem":
        return replace(self._part(np.s_[:, columns]), sample_names=None)

    def _part(self, index: Any) -> "Problem":
        def part(matrix: Matrix) -> Matrix:
            kept = matrix[index]
            return frozen(kept) if is_sparse(kept) else _frozen(np.asfortranarray(kept))

        weights = self.weights and self.weights._replace(cells=part(self.weights.cells))
        return replace(self, data=part(self.data), weights=weights)

    def preprocessed(self, recipe: str | Preprocessing) -> "Problem":
        """A recipe that is given by name is first learnt from this data."""
        name = recipe if isinstance(recipe, str) else recipe.name
        has_gaps = is_sparse(self.data) or self.known_cells() < math.prod(self.data.shape)
        if self.weights and has_gaps and name != "log":
            raise InputError(
                f"The preprocessing {name} needs whole samples, so it takes no missing cells, zero "
                "weights or sparse weights. Fill those cells, or use the preprocessing log."
            )
        raw = self.data if self.unit == 1 else self.data * np.float32(self.unit)
        recipe = learn(recipe, statistics(raw)) if isinstance(recipe, str) else recipe
        data = recipe.apply(raw)
        unit = working_unit(checked_peak(data, "preprocessed data"))
        data *= np.float32(1 / unit)
        data = frozen(data) if is_sparse(data) else _frozen(data)
        return replace(self, data=data, unit=unit, preprocessing=recipe)

    def cost(self, cost: str | float, dictionary: np.ndarray, activations: np.ndarray) -> float:
        """The cost of a model of the user's data, in the user's units."""
        scaled = activations if self.unit == 1 else activations / np.float64(self.unit)
        found = total_cost(cost, self.data, dictionary, scaled, self.weights)
        return found * self.unit ** find_cost(cost).degree * self.weight_unit

    def residual_share(self, dictionary: np.ndarray, activations: np.ndarray) -> float:
        """The residual's norm as a share of the data's."""
        squares = 2 * self.cost("euclidean", dictionary, activations) / self.unit**2
        return math.sqrt(squares / self.weight_unit / (self.energy() or math.inf))

    def total_weight(self) -> float:
        return self._total_weights(0).sum() * self.weight_unit

    def weighted_data(self) -> Matrix:
        if not self.weights:
            return self.data
        return self.data * self.weights.cells

    def energy(self) -> float:
        """The weighted sum of the squared cells."""
        matrices = [self.data, self.data, *(self.weights or ())[:1]]
        cells = [each.data[:, None] if is_sparse(each) else each for each in matrices]
        return float(np.einsum(",".join(["ij"] * len(cells)) + "->", *cells, dtype=np.float64))

    def scatter(self, axis: int) -> float:
        """The energy that is left once the mean along this axis is taken out."""
        totals = self._total_weights(axis)
        explained = _sums(self.weighted_data(), axis) ** 2 / np.where(totals > 0, totals, 1)
        return max(self.energy() - explained.sum(), 0.0)

    def known_mean(self) -> float:
        """The mean of the cells that count."""
        return _sums(self.weighted_data(), 0).sum() / (self._total_weights(0).sum() or 1)

    def mean_sample(self) -> np.ndarray:
        totals = self._total_weights(1)
        return _sums(self.weighted_data(), 1) / np.where(totals > 0, totals, 1)

    def known_cells(self) -> int:
        """How many cells have weight."""
        if not self.weights:
            return math.prod(self.data.shape)
        cells, elsewhere = self.weights
        if not is_sparse(cells):
            return int(np.count_nonzero(cells))
        unstored = math.prod(cells.shape) - cells.nnz
        return int(np.count_nonzero(cells.data)) + bool(elsewhere) * unstored

    def nonzero_cells(self) -> int:
        return int(np.count_nonzero(self.data.data if is_sparse(self.data) else self.data))

    def _total_weights(self, axis: int) -> np.ndarray:
        length = float(self.data.shape[axis])
        if not self.weights:
            return np.full(self.data.shape[1 - axis], length)
        cells, elsewhere = self.weights
        if not elsewhere:
            return _sums(cells, axis)
        excess = type(cells)((cells.data - 1, cells.indices, cells.indptr), shape=cells.shape)
        return _sums(excess, axis) + length


def _sums(matrix: Matrix, axis: int) -> np.ndarray:
    if not is_sparse(matrix):
        return matrix.sum(axis=axis, dtype=np.float64)
    parts = (matrix[:, block].astype(np.float64) for block in stored_blocks(matrix.tocsc()))
    sums = (part.sum(axis=axis) for part in parts)
    return sum(sums, np.zeros(matrix.shape[0])) if axis else np.concatenate(list(sums))


def checked_problem(
    data: Any, weights: Any = None, missing: str = "error", device: str = "cpu"
) -> Problem:
    """The checks run on the host, so they are the same for every device."""
    names = names_of(data)
    if is_annotated(data):
        if weights is not None:
            weights = checked_weights(aligned_weights(weights, data), data.shape).T
        data, names = matrix_of(data), names[::-1]
        data = (data if hasattr(data, "T") else np.asarray(data)).T
    checked_device(device, data)
    problem = _with_workable_weights(_host_problem(to_host(data), to_host(weights), missing))
    return replace(problem, device=device, feature_names=names[0], sample_names=names[1])


def _with_workable_weights(problem: Problem) -> Problem:
    """Raise weights that are tiny where the data is large, as 1 / variance can be.

    Their products with the factors would else fall below float32's range.
    """
    if not problem.weights or problem.weights.elsewhere or not (energy := problem.energy()):
        return problem
    typical = energy / replace(problem, weights=None).energy()
    if typical >= _FAINT_WEIGHT:
        return problem
    unit = working_unit(max(typical, 1e-28))
    cells = problem.weights.cells * np.float32(1 / unit)
    weights = problem.weights._replace(cells=frozen(cells) if is_sparse(cells) else _frozen(cells))
    return replace(problem, weights=weights, weight_unit=problem.weight_unit * unit)


def _host_problem(data: Any, weights: Any, missing: str) -> Problem:
    if missing not in MISSING:
        raise unknown_name("value of missing", missing, MISSING)
    data, weights = kept_sparse(data), aligned_weights(weights, data)
    if not is_sparse(data):
        return _dense_problem(data, weights, missing)
    weights = None if weights is None else checked_weights(weights, data.shape)
    if weights is None or is_sparse(weights):
        from sparsenmf.core.sparse_problem import sparse_problem

        return Problem(*sparse_problem(data, weights, missing))
    if weights.shape != data.shape and math.prod(data.shape) > _MAX_SPREAD_CELLS:
        raise InputError(
            "Dense weights would make this sparse matrix dense. Multiply its rows or columns "
            "instead: by the root of their weights for least squares, or by the weights for KL. "
            "Then divide the dictionary's rows or the activations' columns by the same numbers."
        )
    return _dense_problem(data, weights, missing)


def checked_weights(weights: Any, shape: tuple[int, ...]) -> Matrix:
    """Weights whose shape suits data of this shape. Masked ones are zero."""
    weights = weights.filled(0) if _is_masked(weights) else kept_sparse(weights)
    if is_sparse(weights):
        fits, fix = weights.shape == shape, "Give sparse weights the data's shape."
    elif getattr(weights, "ndim", 2) == 1:
        fits, fix = False, "Make them a single row or column, with [None, :] or [:, None]."
    else:
        weights = checked_array(weights, "matrix of weights")
        fits = all(side in (1, full) for side, full in zip(weights.shape, shape, strict=False))
        fix = "Give one for each cell, or a single row or column of them."
    if not fits:
        raise InputError(f"The weights have shape {weights.shape} and the data {shape}. {fix}")
    return weights


def _is_masked(matrix: Any) -> bool:
    # np.ma is slow to import, and only a subclass of ndarray can be masked.
    is_masked = type(matrix) is not np.ndarray and np.ma.isMaskedArray(matrix)
    return is_masked and bool(matrix.mask.any())


def _dense_problem(data: Any, weights: Any, missing: str) -> Problem:
    array = checked_array(data, "data")
    known = ~data.mask if _is_masked(data) else None
    if missing == "ignore" and (gaps := np.isnan(array)).any():
        known = ~gaps if known is None else known & ~gaps
    scaled, weight_unit = None, 1.0
    if weights is not None:
        weights = checked_array(checked_weights(weights, array.shape), "matrix of weights")
        weights = weights if known is None else np.where(known, weights, 0)
        weight_unit = working_unit(checked_peak(weights, "matrix of weights"))
    elif known is not None:
        weights = known
    if weights is not None:
        scaled = Weights(_frozen(in_units(np.broadcast_to(weights, array.shape), weight_unit, "F")))
        array = np.where(scaled.cells > 0, array, 0)
    unit = working_unit(checked_peak(array, "data"))
    as_given = unit == 1 and array.dtype == np.float32 and array.flags.forc and not scaled
    matrix = array.view() if as_given else in_units(array, unit, "F")
    return Problem(_frozen(matrix), scaled, unit, weight_unit)


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
