"""The cost of a model in plain float64, for scoring and for when a solver has none at hand."""

import numpy as np

from sparsenmf.backends.cpu.blocks import columns_of, solver_block
from sparsenmf.backends.matrices import Matrix, dense_weights, is_sparse, model_floor, stored_model
from sparsenmf.objectives.costs import COSTS, Cost, find_cost
from sparsenmf.objectives.weights import Weights

_BLOCK, _SPARSE_BLOCK = 256, 2**16  # samples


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
