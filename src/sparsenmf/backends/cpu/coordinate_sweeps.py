"""Exact coordinate descent on non-negative least squares, with and without weights.

Each kernel improves columns x of a factor in place, and returns their new cost.
"""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled, dot
from sparsenmf.backends.cpu.vectors import WIDTH, add_product, load, spread, store, zero_below
from sparsenmf.objectives.maths import ONE, TINY, ZERO

_TILE = 4 * WIDTH
NEGLIGIBLE = np.float32(1e-18)  # smaller entries would breed denormal products, which are slow
ROUNDING = np.float32(1e-5)
_FAR_BELOW = np.float32(-1e30)


@kernel
def sweep(
    gram: np.ndarray,
    cross: np.ndarray,
    x: np.ndarray,
    start: int,
    stop: int,
    sweeps: int,
    held: int,
) -> float:
    """Lower x'Gx / 2 - c'x, in the columns from ``start`` to ``stop``, and rows from ``held``.

    Row j becomes max(0, goal_j + sum of pull_jk x_k). An atom that is all zero keeps its row
    unless that is penalised, so that it can come back.
    """
    rank = len(x)
    pull, rates = np.zeros((rank, rank), np.float32), np.zeros(rank, np.float32)
    for j in range(rank):
        curvature = gram[j, j]
        rates[j] = ONE / curvature if curvature > TINY else ZERO
        for k in range(rank):
            pull[j, k] = -gram[j, k] * rates[j]
        pull[j, j] = ONE if curvature <= TINY else ZERO
    tile, goal = np.zeros((rank, _TILE), np.float32), np.zeros((rank, _TILE), np.float32)
    partial, least, total = np.empty((rank, _TILE), np.float32), spread(NEGLIGIBLE), 0.0
    for first in range(start, stop, _TILE):
        width = min(_TILE, stop - first)
        for j in range(rank):
            values, targets, rate = x[j, first:], cross[j, first:], rates[j]
            for t in range(width):
                idle = _FAR_BELOW if targets[t] < 0 else ZERO
                tile[j, t] = values[t]
                goal[j, t] = max(targets[t] * rate, _FAR_BELOW) if rate else idle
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
                if j < held:
                    continue
                store(tile, at, zero_below(a, least))
                store(tile, at + WIDTH, zero_below(b, least))
                store(tile, at + 2 * WIDTH, zero_below(c, least))
                store(tile, at + 3 * WIDTH, zero_below(d, least))
        for j in range(rank):
            values, cost, curvature = x[j, first:], ZERO, gram[j, j]
            for t in range(width):
                values[t] = tile[j, t]
                cost += curvature * tile[j, t] * (np.float32(0.5) * tile[j, t] - partial[j, t])
            total += float(cost)
    return total


@kernel
def sweep_sample(
    atoms: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
    elsewhere: np.float32,
    gram: np.ndarray,
    shared: np.ndarray,
    linear: np.ndarray,
    x: np.ndarray,
    sweeps: int,
    held: int,
) -> float:
    """One sample's listed cells count by ``weights``, and any others by ``elsewhere``.

    ``shared`` is the Gram matrix at that weight, with the penalties' curvature, so the listed cells
    add only their excess. ``linear`` is the penalties' slope.
    """
    rank, size = x.size, sample.size
    model, excess = np.zeros(size, np.float32), weights - elsewhere
    curvatures = np.empty(rank, np.float32)
    for k in range(rank):
        curvature, value = ZERO, x[k]
        for m in range(size):
            curvature += excess[m] * atoms[k, m] * atoms[k, m]
            model[m] += value * atoms[k, m]
        curvatures[k] = curvature + shared[k, k]
    slopes = excess * model - weights * sample
    for _ in range(sweeps):
        for k in range(held, rank):
            if curvatures[k] > TINY + ROUNDING * shared[k, k]:
                gradient = dot(slopes, atoms[k]) + linear[k] + dot(shared[k], x)
                value = x[k] - gradient / curvatures[k]
                value = value if value > NEGLIGIBLE else ZERO
            else:  # no known cell says anything about this entry
                value = x[k] if gram[k, k] <= TINY and linear[k] <= 0 else ZERO
            change, x[k] = value - x[k], value
            if change:
                for m in range(size):
                    slopes[m] += change * excess[m] * atoms[k, m]
    model[:], cost = 0, 0.0
    for k in range(rank):
        if x[k]:
            add_scaled(model, x[k], atoms[k])
            cost += x[k] * (2.0 * linear[k] + dot(shared[k], x))
    for m in range(size):
        cost += np.float64(weights[m] * (sample[m] - model[m]) ** 2 - elsewhere * model[m] ** 2)
    return cost / 2


@kernel
def sweep_weighted(
    atoms: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    gram: np.ndarray,
    ridge: np.ndarray,
    linear: np.ndarray,
    codes: np.ndarray,
    sweeps: int,
    held: int,
) -> float:
    """Dense samples, their weights, the penalties' slopes and the codes, all as rows."""
    total = 0.0
    for n in range(len(codes)):
        total += sweep_sample(
            atoms, samples[n], weights[n], ZERO, gram, ridge, linear[n], codes[n], sweeps, held
        )
    return total
