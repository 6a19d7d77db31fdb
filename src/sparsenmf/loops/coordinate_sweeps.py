"""Exact coordinate descent on non-negative least squares, with and without weights.

Each kernel improves columns x of a factor in place, and returns their new cost.
"""

import numpy as np

from sparsenmf.backends.cpu.jit import ONE, TINY, ZERO, kernel
from sparsenmf.backends.cpu.vector_math import add_scaled, dot
from sparsenmf.backends.cpu.vectors import WIDTH, add_product, load, spread, store, zero_below
from sparsenmf.backends.sparse.nonzeros import panel_of

_TILE = 4 * WIDTH
NEGLIGIBLE = np.float32(1e-18)  # smaller entries would breed denormal products, which are slow
ROUNDING = np.float32(1e-5)


@kernel
def sweep(
    gram: np.ndarray,
    cross: np.ndarray,
    x: np.ndarray,
    start: int,
    stop: int,
    l1: np.float32,
    l2: np.float32,
    sweeps: int,
) -> float:
    """Lower x'Gx / 2 - c'x and the penalty, in the columns from ``start`` to ``stop``.

    Row j becomes max(0, goal_j + sum of pull_jk x_k). An atom that is all zero keeps its row,
    so that it can come back.
    """
    rank = len(x)
    pull, rates = np.zeros((rank, rank), np.float32), np.zeros(rank, np.float32)
    for j in range(rank):
        curvature = gram[j, j] + l2
        rates[j] = ONE / curvature if curvature > TINY else ZERO
        for k in range(rank):
            pull[j, k] = -gram[j, k] * rates[j]
        pull[j, j] = ONE if curvature <= TINY and l1 == 0 else ZERO
    tile, goal = np.zeros((rank, _TILE), np.float32), np.zeros((rank, _TILE), np.float32)
    partial, least, total = np.empty((rank, _TILE), np.float32), spread(NEGLIGIBLE), 0.0
    for first in range(start, stop, _TILE):
        width = min(_TILE, stop - first)
        for j in range(rank):
            values, targets, rate = x[j, first:], cross[j, first:], rates[j]
            for t in range(width):
                tile[j, t], goal[j, t] = values[t], (targets[t] - l1) * rate
        for _ in range(sweeps):
            for j in range(rank):
                at = j * _TILE
                a, b = load(goal, at), load(goal, at + WIDTH)
                c, d = load(goal, at + 2 * WIDTH), load(goal, at + 3 * WIDTH)
                for k in range(rank):
                    if k == j:  # the sums so far give the cost, since rows before j are final
                        store(partial, at, a)
                        store(partial, at + WIDTH, b)
                        store(partial, at + 2 * WIDTH, c)
                        store(partial, at + 3 * WIDTH, d)
                    weight, other = spread(pull[j, k]), k * _TILE
                    a = add_product(a, weight, load(tile, other))
                    b = add_product(b, weight, load(tile, other + WIDTH))
                    c = add_product(c, weight, load(tile, other + 2 * WIDTH))
                    d = add_product(d, weight, load(tile, other + 3 * WIDTH))
                store(tile, at, zero_below(a, least))
                store(tile, at + WIDTH, zero_below(b, least))
                store(tile, at + 2 * WIDTH, zero_below(c, least))
                store(tile, at + 3 * WIDTH, zero_below(d, least))
        for j in range(rank):
            values, cost, curvature = x[j, first:], ZERO, gram[j, j] + l2
            for t in range(width):
                values[t] = tile[j, t]
                cost += curvature * tile[j, t] * (np.float32(0.5) * tile[j, t] - partial[j, t])
            total += float(cost)
    return total


@kernel
def _sweep_sample(
    atoms: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
    gram: np.ndarray,
    elsewhere: np.float32,
    x: np.ndarray,
    l1: np.float32,
    l2: np.float32,
    sweeps: int,
) -> float:
    """One sample's listed cells count by ``weights``, and any others by ``elsewhere``.

    The Gram matrix counts every cell at that weight, so the listed ones add only the excess.
    """
    rank, size = x.size, sample.size
    model, excess = np.zeros(size, np.float32), weights - elsewhere
    curvatures = np.empty(rank, np.float32)
    for k in range(rank):
        curvature, value = ZERO, x[k]
        for m in range(size):
            curvature += excess[m] * atoms[k, m] * atoms[k, m]
            model[m] += value * atoms[k, m]
        curvatures[k] = curvature + elsewhere * gram[k, k] + l2
    slopes = excess * model - weights * sample
    for _ in range(sweeps):
        for k in range(rank):
            if curvatures[k] > TINY + ROUNDING * elsewhere * gram[k, k]:
                gradient = dot(slopes, atoms[k]) + l1 + l2 * x[k]
                if elsewhere:
                    gradient += elsewhere * dot(gram[k], x)
                value = x[k] - gradient / curvatures[k]
                value = value if value > NEGLIGIBLE else ZERO
            else:  # no known cell says anything about this entry
                value = x[k] if gram[k, k] <= TINY and l1 == 0 else ZERO
            change, x[k] = value - x[k], value
            if change:
                for m in range(size):
                    slopes[m] += change * excess[m] * atoms[k, m]
    model[:], cost = 0, 0.0
    for k in range(rank):
        if x[k]:
            add_scaled(model, x[k], atoms[k])
            cost += x[k] * (2.0 * l1 + l2 * x[k] + elsewhere * dot(gram[k], x))
    for m in range(size):
        cost += np.float64(weights[m] * (sample[m] - model[m]) ** 2 - elsewhere * model[m] ** 2)
    return cost / 2


@kernel
def sweep_weighted(
    atoms: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    gram: np.ndarray,
    codes: np.ndarray,
    l1: np.float32,
    l2: np.float32,
    sweeps: int,
) -> float:
    """Dense samples, their weights and their codes, all as rows."""
    total = 0.0
    for n in range(len(codes)):
        total += _sweep_sample(atoms, samples[n], weights[n], gram, ZERO, codes[n], l1, l2, sweeps)
    return total


@kernel
def sweep_stored(
    rows: np.ndarray,
    starts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    gram: np.ndarray,
    elsewhere: np.float32,
    codes: np.ndarray,
    l1: np.float32,
    l2: np.float32,
    sweeps: int,
) -> float:
    """Sparse samples, with a weight for each stored cell."""
    total = 0.0
    for n in range(len(codes)):
        cells = slice(starts[n], starts[n + 1])
        atoms = panel_of(indices[cells], rows, len(gram), 0)
        total += _sweep_sample(
            atoms, values[cells], weights[cells], gram, elsewhere, codes[n], l1, l2, sweeps
        )
    return total
