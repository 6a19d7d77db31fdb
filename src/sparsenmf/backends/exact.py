"""The cost of a model in plain float64, for scoring and for when a solver has none at hand."""

import numpy as np

from sparsenmf.backends.cpu.blocks import block_size, columns_of
from sparsenmf.backends.matrices import (
    Matrix,
    dense_weights,
    floor_under,
    is_sparse,
    mean_of,
    stored_blocks,
    stored_model,
)
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.weights import Weights

_BLOCK = 256  # samples


def total_cost(
    cost: str | float,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    weights: Weights | None = None,
) -> float:
    """The cost of ``dictionary @ activations`` as a model of dense or sparse ``data``."""
    measure = find_cost(cost)
    data = data.tocsc() if is_sparse(data) else data
    floor = 0 if measure.is_finite else floor_under(data, mean_of(data))
    if is_sparse(data) and (measure.zero_power or (weights and not weights.elsewhere)):
        return stored_cost(measure, data, dictionary, activations, weights, floor)
    dictionary = dictionary.astype(np.float64)
    total, size = 0.0, block_size(data, _BLOCK)
    for first in range(0, data.shape[1], size):
        block = slice(first, first + size)
        seen = measure.observed(columns_of(data, block).astype(np.float64), floor)
        cells = measure.value(seen, np.maximum(dictionary @ activations[:, block], floor))
        total += (cells * dense_weights(weights, block) if weights else cells).sum()
    return max(float(total), 0.0)


def stored_cost(
    measure: Cost,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    weights: Weights | None,
    floor: float | np.float32,
) -> float:
    """The cost if all the data were zero, corrected at the stored cells."""
    left, right = (np.asarray(f, np.float64, order="C") for f in (dictionary, activations.T))
    is_square, total = measure.zero_power == 2, 0.0
    if is_square:
        of_zeros = np.vdot(left.T @ left, right.T @ right) / 2
    else:
        of_zeros = left.sum(axis=0) @ right.sum(axis=0)
    for block in stored_blocks(data):
        part = data[:, block]
        seen = measure.observed(part.data.astype(np.float64), floor)
        if is_square and not weights:
            of_zeros += seen @ seen / 2 - np.vdot(part.T @ left, right[block])
            continue
        model = stored_model(part, left, right[block].T)
        of_zeros -= model @ model / 2 if is_square else model.sum()
        cells = measure.value(seen, np.maximum(model, floor))
        total += cells @ weights.cells[:, block].data if weights else cells.sum()
    return max(float(total + (weights.elsewhere if weights else 1) * max(of_zeros, 0)), 0.0)
