"""Lee and Seung's multiplicative updates for the Euclidean cost."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.blocks import scratch
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.backends.cuda.arrays import Array
from sparsenmf.loops import alternating
from sparsenmf.objectives.maths import ZERO

COST = "euclidean"
PAPER = alternating.PAPER
SHARED_LOOP = alternating.alternate
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"

_LEAST_DENOMINATOR = np.float32(1e-24)
# Entries that shrink for ever would turn denormal, which slows every product.
_NEGLIGIBLE = np.float32(1e-18)


def solve(
    backend: Backend, dictionary: np.ndarray, activations: np.ndarray, **schedule: Any
) -> Iterator[float | None]:
    improve = backend.pick(_improve, _improve_arrays)
    method = alternating.Method(improve, alternates_every_step=True)
    return SHARED_LOOP(backend, dictionary, activations, method, **schedule)


def _improve(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> None:
    product = scratch("product", x.shape)
    for _ in range(steps):
        _step(target.ravel(), x.ravel(), multiply(gram, x, out=product).ravel())


def _improve_arrays(gram: Array, target: Array, x: Array, steps: int) -> None:
    for _ in range(steps):
        values = x * target / np.maximum(gram @ x, _LEAST_DENOMINATOR)
        x[:] = values * (values > _NEGLIGIBLE)


@kernel
def _step(target: np.ndarray, x: np.ndarray, product: np.ndarray) -> None:
    """Equation 2."""
    for i in range(x.size):
        value = x[i] * target[i] / max(product[i], _LEAST_DENOMINATOR)
        x[i] = value if value > _NEGLIGIBLE else ZERO
