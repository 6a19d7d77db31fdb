"""Lin's projected gradient with an Armijo step size for the whole matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.blocks import for_blocks, scratch, sum_blocks
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.loops import alternating
from sparsenmf.objectives.maths import ZERO

COST = "euclidean"
PAPER = alternating.PAPER
SHARED_LOOP = alternating.alternate
DESCENDS = True
CONVERGES = True
SPARSE = "native"

_SIGMA = 0.01
_BETA = 0.1
_MAX_TRIALS = 20
_BLOCK = 512


def solve(
    backend: Backend, dictionary: np.ndarray, activations: np.ndarray, **schedule: Any
) -> Iterator[float | None]:
    method = alternating.Method(_improve, couples_columns=True)
    return SHARED_LOOP(backend, dictionary, activations, method, **schedule)


class _Line:
    """The points max(0, x - size g), visited block by block so that only g is stored."""

    def __init__(self, gram: np.ndarray, target: np.ndarray, x: np.ndarray) -> None:
        self.gram, self.x, self.gradient = gram, x, target
        # <d, Gd> >= |u'd|^2 for this u, which rules out most long steps with no product.
        self.bound = gram.sum(axis=0) / np.float32(np.sqrt(gram.sum()) or 1)

        def set_gradient(block: slice) -> None:
            product = np.matmul(gram, x[:, block], out=scratch("product", x[:, block].shape))
            np.subtract(product, target[:, block], out=target[:, block])

        for_blocks(set_gradient, x.shape[1], _BLOCK)

    def _move(self, size: float, block: slice) -> np.ndarray:
        move = scratch("move", (len(self.x), block.stop - block.start))
        _propose(self.x, self.gradient, np.float32(size), block.start, move)
        return move

    def is_acceptable(self, size: float) -> bool:
        """Equation 12, which for this cost reads (1 - sigma) <g, d> + <d, Gd> / 2 <= 0."""

        def curvature(block: slice) -> tuple[float]:
            move = self._move(size, block)
            return (float(np.vdot(move @ move.T, self.gram)),)

        slope, least_curvature = _slope(self.x, self.gradient, np.float32(size), self.bound)
        allowed = -2 * (1 - _SIGMA) * slope
        return (
            least_curvature <= allowed
            and sum_blocks(curvature, self.x.shape[1], _BLOCK)[0] <= allowed
        )

    def goes_further(self, size: float) -> bool:
        """Whether a step longer than ``size`` reaches another point."""
        return _is_unfinished(self.x.ravel(), self.gradient.ravel(), np.float32(size))

    def advance(self, size: float, update_gradient: bool) -> None:
        def advance_block(block: slice) -> None:
            move = self._move(size, block)
            self.x[:, block] += move
            if update_gradient:
                change = multiply(self.gram, move, out=scratch("product", move.shape))
                self.gradient[:, block] += change

        for_blocks(advance_block, self.x.shape[1], _BLOCK)


def _improve(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> None:
    line = _Line(gram, target, x)
    size = 1.0
    for remaining in reversed(range(steps)):
        accepted = grow = line.is_acceptable(size)
        for _ in range(_MAX_TRIALS - 1):
            if grow and line.goes_further(size) and line.is_acceptable(size / _BETA):
                size /= _BETA
            elif accepted:
                break
            else:
                size *= _BETA
                accepted = line.is_acceptable(size)
        if accepted:
            line.advance(size, update_gradient=remaining > 0)


@kernel
def _propose(
    x: np.ndarray, gradient: np.ndarray, size: np.float32, first: int, move: np.ndarray
) -> None:
    """d = max(0, x - size g) - x, for the columns from ``first`` on."""
    for j in range(move.shape[0]):
        values, slopes = x[j, first:], gradient[j, first:]
        for t in range(move.shape[1]):
            move[j, t] = -min(values[t], size * slopes[t])


@kernel
def _slope(
    x: np.ndarray, gradient: np.ndarray, size: np.float32, bound: np.ndarray
) -> tuple[float, float]:
    """<g, d>, and |u'd|^2 for u = ``bound``."""
    along = np.zeros(x.shape[1], np.float32)
    slope = squares = 0.0
    for j in range(x.shape[0]):
        row_slope, weight = ZERO, bound[j]
        for t in range(x.shape[1]):
            move = -min(x[j, t], size * gradient[j, t])
            row_slope += move * gradient[j, t]
            along[t] += weight * move
        slope += float(row_slope)
    for t in range(along.size):
        squares += np.float64(along[t]) ** 2
    return slope, squares


@kernel
def _is_unfinished(x: np.ndarray, gradient: np.ndarray, size: np.float32) -> bool:
    for i in range(x.size):  # noqa: SIM110 (numba compiles no generators)
        if gradient[i] < 0 or 0 < size * gradient[i] < x[i]:
            return True
    return False
