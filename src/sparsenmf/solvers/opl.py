"""Oblique projected Landweber steps."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.blocks import scratch
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.loops import alternating
from sparsenmf.objectives.maths import TINY, TWO, ZERO

COST = "euclidean"
PAPER = alternating.PAPER
SHARED_LOOP = alternating.alternate
DESCENDS = True
CONVERGES = True
SPARSE = "native"


def solve(
    backend: Backend, dictionary: np.ndarray, activations: np.ndarray, **schedule: Any
) -> Iterator[float | None]:
    return SHARED_LOOP(backend, dictionary, activations, alternating.Method(_improve), **schedule)


def _improve(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> None:
    product = scratch("product", x.shape)
    for _ in range(steps):
        _step(gram, target, x, multiply(gram, x, out=product))


@kernel
def _step(gram: np.ndarray, target: np.ndarray, x: np.ndarray, product: np.ndarray) -> None:
    """Equation 11. The rate uses G's row sums: the printed diagonal entry diverges."""
    for j in range(x.shape[0]):
        row_sum = ZERO
        for k in range(x.shape[0]):
            row_sum += gram[j, k]
        rate = TWO / row_sum if row_sum > TINY else ZERO
        for t in range(x.shape[1]):
            x[j, t] = max(ZERO, x[j, t] - rate * (product[j, t] - target[j, t]))
