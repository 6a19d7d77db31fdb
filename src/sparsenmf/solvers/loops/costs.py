"""The costs that solvers lower, in plain float64, for when a solver has none at hand."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.solvers.cpu.blocks import columns_of, solver_block
from sparsenmf.solvers.cuda.arrays import on_gpu, sum_of

RELATIVE_FLOOR = 1e-9
_BLOCK, _SPARSE_BLOCK = 256, 2**16  # samples

Matrix = Any  # a NumPy array, or a scipy.sparse.csc_array with sorted, distinct cells


class Weights(NamedTuple):
    """What each cell's cost counts for. ``cells`` is stored as the data is, cell for cell."""

    cells: Matrix
    elsewhere: float = 0.0  # the weight of a cell that sparse data does not store: 0 or 1

    def of_columns(self, columns: Any) -> "Weights":
        return Weights(self.cells[:, columns], self.elsewhere)


class Cost(NamedTuple):
    """A cost for each cell, given data s and model z."""

    of_cells: Callable[[np.ndarray, np.ndarray], np.ndarray]
    degree: float  # scaling s and z by c scales the cost by c ** degree

    @property
    def suits_sparse(self) -> bool:
        """A zero cell then costs z or z^2 / 2, and sums of those come from the factors alone."""
        return self.degree in (1, 2)


COSTS = {
    "euclidean": Cost(lambda s, z: (s - z) ** 2 / 2, 2),
    "kl": Cost(lambda s, z: s * np.log(s / z) - s + z, 1),
    "beta_half": Cost(lambda s, z: 2 * (np.sqrt(s) - np.sqrt(z)) ** 2 / np.sqrt(z), 0.5),
    "itakura_saito": Cost(lambda s, z: s / z - np.log(s / z) - 1, 0),
    "hellinger": Cost(lambda s, z: (np.sqrt(s) - np.sqrt(z)) ** 2, 1),
}
_NAMED_BETAS = {2.0: "euclidean", 1.0: "kl", 0.5: "beta_half", 0.0: "itakura_saito"}


def _beta_divergence(s: np.ndarray, z: np.ndarray, beta: float) -> np.ndarray:
    return (s**beta + (beta - 1) * z**beta - beta * s * z ** (beta - 1)) / (beta * (beta - 1))


def beta_name(beta: float) -> str | float:
    """The name of this beta-divergence if it has one, and else beta itself."""
    return _NAMED_BETAS.get(beta, beta)


def find_cost(cost: str | float) -> Cost:
    """A cost by its name, or the beta-divergence at this beta."""
    name = cost if isinstance(cost, str) else beta_name(cost)
    return (
        COSTS[name] if isinstance(name, str) else Cost(partial(_beta_divergence, beta=name), name)
    )


def is_sparse(data: Matrix) -> bool:
    return hasattr(data, "nnz")


def mean_of(data: Matrix) -> float:
    if is_sparse(data):
        return data.data.sum(dtype=np.float64) / data.shape[0] / data.shape[1]
    return np.float64(sum_of(data) / data.size) if on_gpu(data) else data.mean(dtype=np.float64)


def model_floor(data: Matrix, relative: float | np.float32 = RELATIVE_FLOOR) -> np.float32:
    """The least value that a model cell takes before anything is divided by it."""
    return np.float32(relative * (mean_of(data) or 1))


def dense_weights(weights: Weights, columns: slice) -> np.ndarray:
    if not is_sparse(weights.cells):
        return weights.cells[:, columns]
    stored = weights.cells[:, columns].tocoo()
    dense = np.full(stored.shape, weights.elsewhere, np.float32, order="F")
    dense[stored.coords] = stored.data
    return dense


def stored_model(data: Matrix, dictionary: np.ndarray, activations: np.ndarray) -> np.ndarray:
    """The model at each stored cell of sparse data."""
    left, right = np.ascontiguousarray(dictionary), np.ascontiguousarray(activations.T)
    columns = np.repeat(np.arange(len(right), dtype=np.int32), np.diff(data.indptr))
    model, step = np.empty(data.nnz), max(1, 2**16 // (len(activations) or 1))
    for first in range(0, data.nnz, step):
        part = slice(first, first + step)
        pairs = left.take(data.indices[part], 0), right.take(columns[part], 0)
        model[part] = np.einsum("nk,nk->n", *pairs, dtype=np.float64)
    return model


def total_cost(
    cost: str | float,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    weights: Weights | None = None,
) -> float:
    """The cost of ``dictionary @ activations`` as a model of dense or sparse ``data``."""
    measure = find_cost(cost)
    floor = 0 if measure in (COSTS["euclidean"], COSTS["hellinger"]) else model_floor(data)
    if is_sparse(data):
        data = data.tocsc()
        if measure.suits_sparse or (weights and not weights.elsewhere):
            left, total = np.asarray(dictionary, np.float64, order="C"), 0.0
            for first in range(0, data.shape[1], _SPARSE_BLOCK):
                block = slice(first, first + _SPARSE_BLOCK)
                codes, counts = activations[:, block], weights and weights.of_columns(block)
                total += _sparse_cost(measure, data[:, block], left, codes, counts, floor)
            return total
    dictionary = dictionary.astype(np.float64)
    total, size = 0.0, solver_block(data, _BLOCK)
    for first in range(0, data.shape[1], size):
        block = slice(first, first + size)
        observed = np.maximum(columns_of(data, block), floor, dtype=np.float64)
        cells = measure.of_cells(observed, np.maximum(dictionary @ activations[:, block], floor))
        total += (cells * dense_weights(weights, block) if weights else cells).sum()
    return float(total)


def _sparse_cost(
    measure: Cost,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    weights: Weights | None,
    floor: float | np.float32,
) -> float:
    """The cost if all the data were zero, corrected at the stored cells."""
    left, right = (np.asarray(f, np.float64, order="C") for f in (dictionary, activations.T))
    if measure.degree == 2:
        of_zeros = np.vdot(left.T @ left, right.T @ right) / 2
    else:
        of_zeros = left.sum(axis=0) @ right.sum(axis=0)
    observed = np.maximum(data.data, floor, dtype=np.float64)
    if measure.degree == 2 and not weights:
        return max(float(of_zeros - np.vdot(data.T @ left, right) + observed @ observed / 2), 0.0)
    model = np.maximum(stored_model(data, left, right.T), floor)
    of_zeros -= model @ model / 2 if measure.degree == 2 else model.sum()
    cells = measure.of_cells(observed, model)
    if weights:
        return float(cells @ weights.cells.data + weights.elsewhere * max(of_zeros, 0))
    return float(cells.sum() + max(of_zeros, 0))
