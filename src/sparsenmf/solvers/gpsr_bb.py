"""Barzilai-Borwein gradient projection with an exact line search."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.blocks import scratch
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.loops import alternating
from sparsenmf.loops.options import Positive
from sparsenmf.objectives.maths import ONE, TINY, ZERO

COST = "euclidean"
PAPER = alternating.PAPER
SHARED_LOOP = alternating.alternate
DESCENDS = True
CONVERGES = True
SPARSE = "native"

_FIRST_STEP = 0.1
_MIN_STEP = np.float32(1e-8)


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    max_step: Positive = 1.0,
    **schedule: Any,
) -> Iterator[float | None]:
    method = alternating.Method(partial(_improve, max_step=np.float32(max_step)))
    return SHARED_LOOP(backend, dictionary, activations, method, **schedule)


def _improve(
    gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int, max_step: np.float32
) -> None:
    product, move = scratch("product", x.shape), scratch("move", x.shape)
    gradient = np.subtract(multiply(gram, x, out=product), target, out=target)
    alpha = np.full(x.shape[1], _FIRST_STEP, np.float32)
    for _ in range(steps):
        _propose(x, gradient, alpha, move)
        _search_line(x, gradient, alpha, move, multiply(gram, move, out=product), max_step)


@kernel
def _propose(x: np.ndarray, gradient: np.ndarray, alpha: np.ndarray, move: np.ndarray) -> None:
    """Delta of equation 13: max(0, x - alpha g) - x."""
    for j in range(x.shape[0]):
        for t in range(x.shape[1]):
            move[j, t] = -min(x[j, t], alpha[t] * gradient[j, t])


@kernel
def _search_line(
    x: np.ndarray,
    gradient: np.ndarray,
    alpha: np.ndarray,
    move: np.ndarray,
    gram_move: np.ndarray,
    max_step: np.float32,
) -> None:
    """Eta of equation 13, with the minus sign that it lacks, for each column; then alpha."""
    rank, count = x.shape
    slope, curvature = np.zeros(count, np.float32), np.zeros(count, np.float32)
    length, eta = np.zeros(count, np.float32), np.empty(count, np.float32)
    for j in range(rank):
        for t in range(count):
            slope[t] += move[j, t] * gradient[j, t]
            curvature[t] += move[j, t] * gram_move[j, t]
            length[t] += move[j, t] * move[j, t]
    for t in range(count):
        curved = curvature[t] > TINY
        eta[t] = min(max(-slope[t] / curvature[t], ZERO), ONE) if curved else ZERO
        alpha[t] = min(max(length[t] / curvature[t], _MIN_STEP), max_step) if curved else max_step
    for j in range(rank):
        for t in range(count):
            x[j, t] = max(ZERO, x[j, t] + eta[t] * move[j, t])
            gradient[j, t] += eta[t] * gram_move[j, t]
