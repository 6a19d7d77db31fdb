"""Sequential coordinate-wise descent: each step sweeps over all coordinates."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.loops import alternating
from sparsenmf.objectives.maths import ONE, TINY, ZERO

COST = "euclidean"
PAPER = alternating.PAPER
SHARED_LOOP = alternating.alternate
CONVERGES = True
SPARSE = "native"

_TILE = 256


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    warm: bool = False,
    **schedule: Any,
) -> Iterator[float | None]:
    """Sub-problems start from zero unless ``warm``, and only then is descent certain."""
    method = alternating.Method(partial(_improve, warm=warm))
    return SHARED_LOOP(backend, dictionary, activations, method, **schedule)


def _improve(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int, warm: bool) -> None:
    if not warm:
        x[:] = 0
    _sweep(gram, target, x, steps)


@kernel
def _sweep(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> None:
    """x_j <- max(0, x_j - lambda_j / G_jj), with lambda = Gx - C, for a tile of columns at once."""
    rank, count = x.shape
    # Zero padding lets two rows of lambda gather from four rows of x in each pass.
    padded = (rank + 3) // 4 * 4
    g = np.zeros((padded, padded), np.float32)
    tile, goal = np.zeros((padded, _TILE), np.float32), np.zeros((padded, _TILE), np.float32)
    upper, lower = np.empty(_TILE, np.float32), np.empty(_TILE, np.float32)
    rate = np.zeros(padded, np.float32)
    for j in range(rank):
        rate[j] = ONE / gram[j, j] if gram[j, j] > TINY else ZERO
        for k in range(rank):
            g[j, k] = gram[j, k]
    for first in range(0, count, _TILE):
        width = min(_TILE, count - first)
        for j in range(rank):
            _copy(x[j, first:], tile[j], width)
            _copy(target[j, first:], goal[j], width)
        for _ in range(steps):
            for j in range(0, rank, 2):
                for t in range(width):
                    upper[t], lower[t] = -goal[j, t], -goal[j + 1, t]
                for k in range(0, padded, 4):
                    a0, a1, a2, a3 = g[j, k], g[j, k + 1], g[j, k + 2], g[j, k + 3]
                    b0, b1, b2, b3 = g[k, j + 1], g[k + 1, j + 1], g[k + 2, j + 1], g[k + 3, j + 1]
                    for t in range(width):
                        x0, x1, x2, x3 = tile[k, t], tile[k + 1, t], tile[k + 2, t], tile[k + 3, t]
                        upper[t] += a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
                        lower[t] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
                coupling, upper_rate, lower_rate = g[j, j + 1], rate[j], rate[j + 1]
                for t in range(width):
                    value = max(ZERO, tile[j, t] - upper_rate * upper[t])
                    multiplier = lower[t] + coupling * (value - tile[j, t])
                    tile[j, t] = value
                    tile[j + 1, t] = max(ZERO, tile[j + 1, t] - lower_rate * multiplier)
        for j in range(rank):
            _copy(tile[j], x[j, first:], width)


@kernel
def _copy(source: np.ndarray, destination: np.ndarray, count: int) -> None:
    for t in range(count):
        destination[t] = source[t]
