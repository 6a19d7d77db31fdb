"""The terms and the value of any cost, as array code."""

import numpy as np

from sparsenmf.backends.base import Terms
from sparsenmf.backends.cuda.arrays import Array, contiguous, sum_of
from sparsenmf.backends.cuda.sides import Side, model_of, projected
from sparsenmf.backends.matrices import LEAST_EXCESS
from sparsenmf.objectives.cost import Cost


def _column_sums(rows: Array) -> Array:
    """As a product, since CuPy shares out a sum by its few results."""
    return np.ones_like(rows, shape=(1, len(rows)), order="C") @ rows


def terms_of(
    cost: Cost, floor: np.float32, side: Side, rows: Array, codes: Array, weigh: bool, measure: bool
) -> Terms:
    """With ``weigh``, the terms of the codes' update. With ``measure``, the cost."""
    rows = contiguous(rows) if side.is_sparse else rows
    numerators, sums, total = np.zeros_like(codes, order="C"), _column_sums(rows), 0.0
    denominators = sums = side.elsewhere * sums if side.is_sparse else sums
    if measure and side.elsewhere:
        left, right = (_column_sums(factor.astype(np.float64)) for factor in (rows, codes))
        total = sum_of(left * right)
    for tile in side.tiles(rows.shape[1]):
        panel, seen = tile.panel(rows), cost.observed(tile.values, floor)
        model = np.maximum(model_of(panel, codes[tile.columns]), floor)
        if measure:
            cells = cost.quick_value(seen, model)
            cells = cells if tile.weights is None else cells * tile.weights
            total += sum_of(cells - model if side.elsewhere else cells)
        if not weigh:
            continue
        above, below = cost.terms(seen, model)
        if tile.weights is not None:
            above, below = above * tile.weights, below * tile.weights
        numerators[tile.columns] = projected(above, panel)
        if tile.weights is None and cost.is_flat():
            continue
        if denominators is sums:
            denominators = np.zeros_like(numerators) + sums
        if side.elsewhere:
            excess = projected(below - side.elsewhere, panel)
            denominators[tile.columns] = np.maximum(excess + sums, LEAST_EXCESS * sums)
        else:
            denominators[tile.columns] = projected(below, panel)
    return Terms(numerators, denominators, max(total, 0.0))
