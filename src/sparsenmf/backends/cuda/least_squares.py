"""Coordinate descent on least squares, with and without weights."""

import numpy as np

from sparsenmf.backends.base import System
from sparsenmf.backends.cpu.coordinate_sweeps import ROUNDING
from sparsenmf.backends.cuda.arrays import Array, contiguous, sum_of, to_gpu
from sparsenmf.backends.cuda.kernels import sweep_least_squares
from sparsenmf.backends.cuda.sides import Side, model_of, projected
from sparsenmf.objectives.maths import TINY


def sweep_columns(side: Side, system: System, x: Array, sweeps: int) -> float:
    """Improve x in place, and return what ``Backend.sweep`` does."""
    rows, grams = contiguous(system.other.T), np.stack([gram for _, gram in system.groups])
    slopes = np.zeros_like(x) if system.slopes is None else system.slopes
    which = np.zeros_like(x, np.int32, shape=side.count)
    for group, (columns, _) in enumerate(system.groups):
        which[columns] = group
    if side.is_weighted:
        linear, shared = slopes, side.elsewhere * grams + system.ridge
        cost = _sweep_weighted(side, rows, grams, shared, which, slopes, x, sweeps, system.held)
    else:
        linear, shared, cost = slopes - side.product(rows).T, grams + system.ridge, 0.0
        sweep_least_squares(shared, which, contiguous(-linear), x, sweeps, system.held)
    for gram, (columns, _) in zip(shared, system.groups, strict=True):
        cost += sum_of(x[:, columns] * (gram @ x[:, columns])) / 2
    return cost + sum_of(linear * x)


def _sweep_weighted(
    side: Side,
    rows: Array,
    grams: Array,
    shared: Array,
    which: Array,
    slopes: Array,
    x: Array,
    sweeps: int,
    held: int,
) -> float:
    """Each column has its own Gram matrix. Returns the cost beyond that of ``shared``."""
    cost = 0.0
    for tile in side.tiles(len(x), own_grams=True):
        panel, weights, groups = tile.panel(rows), tile.weights, which[tile.columns]
        assert weights is not None
        part, common = x[:, tile.columns].copy(), shared[groups]
        own = np.swapaxes(panel * (weights - side.elsewhere)[:, :, None], 1, 2) @ panel + common
        usual, least, curvatures = (np.diagonal(g, 0, 1, 2) for g in (grams[groups], common, own))
        # No known cell says anything about the other entries.
        is_known = curvatures > TINY + ROUNDING * least
        part[held:] *= (is_known | (usual <= TINY)).T[held:]
        own *= is_known[:, :, None]
        cross = (projected(weights * tile.values, panel) * is_known).T - slopes[:, tile.columns]
        each = to_gpu(np.arange(len(own), dtype=np.int32))
        sweep_least_squares(own, each, contiguous(cross), part, sweeps, held)
        x[:, tile.columns] = part
        model = model_of(panel, part.T)
        cost += sum_of(weights * (tile.values - model) ** 2 - side.elsewhere * model**2) / 2
    return cost
