"""The time of an iteration's matrix products alone.

It takes their operations at the best rate of large square float32 products, which thin ones do not
reach, and leaves out element-wise work. For hsc and nmf_l0 it counts only the products that score
the atoms, and psop works in float64, so those three limits are far from reach.

Some solvers are also bound by memory. The rest of an iteration of hsc or nmf_l0 is short loops that
fetch more than they compute. On large data the dictionary sweep of hit leaves the cache, and to
sweep blocks of frames instead would no longer be equation 16.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from benchmarks.timing import Side, race

Product = tuple[np.ndarray, np.ndarray]
SQUARE_SIDES = (1536, 2048, 3072)


@cache
def blas_rate() -> float:
    """Floating-point operations a second: the best of several large float32 products."""
    rates = []
    for side in SQUARE_SIDES:
        left, right = np.random.default_rng(0).random((2, side, side), np.float32)
        rates += [2 * side**3 / _seconds(left, right) for _ in range(3)]
    return max(rates)


def limit_seconds(products: Sequence[Product]) -> float:
    """A matrix times its own transpose is symmetric, and counts half."""
    operations = sum(
        left.size * right.shape[1] * (1 if np.may_share_memory(left, right) else 2)
        for left, right in products
    )
    return operations / blas_rate()


def _seconds(left: np.ndarray, right: np.ndarray) -> float:
    output = np.full((len(left), right.shape[1]), 0, np.float32)  # its pages exist already
    return race([Side("BLAS", lambda _: np.matmul(left, right, out=output))], 1)["BLAS"].seconds


def divergence_products(
    s: np.ndarray, a: np.ndarray, x: np.ndarray, weights: int, fixed_dictionary: bool = False
) -> list[Product]:
    """An update forms AX, then multiplies one or two matrices of weights by the other factor."""
    model = (x.T, a.T)
    for_activations = [model, *[(a.T, s)] * weights]
    return for_activations + ([] if fixed_dictionary else [model, *[(x, s.T)] * weights])


def euclidean_products(
    y: np.ndarray, a: np.ndarray, x: np.ndarray, steps: int = 1
) -> list[Product]:
    """G and C for each of the two sub-problems, and GX for each step on them."""
    return [(a.T, a), (a.T, y), (x, x.T), (x, y.T), *[(a.T @ a, x), (x @ x.T, a.T)] * steps]
