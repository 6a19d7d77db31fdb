"""Multiplicative updates for the Kullback-Leibler divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _divergence
from sparsenmf.solvers._divergence import RUN
from sparsenmf.solvers._jit import ZERO, kernel
from sparsenmf.solvers._options import Count
from sparsenmf.solvers._vector_math import logarithm

COST = "kl"
PAPER = _divergence.PAPER
DESCENDS = True


def solve(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return _divergence.alternate(DIVERGENCE, data, dictionary, activations, iterations)


def encode(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: int
) -> None:
    _divergence.encode(DIVERGENCE, data, dictionary, activations, iterations)


@kernel
def _weigh(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X A'(S / Z) / A'1, for the cost s log(s / z) - s + z."""
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, cost = s[first : first + RUN], z[0, first:], ZERO
        for m in range(observed.size):
            model = max(cells[m], floor)
            ratio = observed[m] / model
            if measure:
                cost += observed[m] * logarithm(ratio) + (model - observed[m])
            cells[m] = ratio
        total += float(cost)
    return total


DIVERGENCE = _divergence.Divergence(_weigh, exponent=1, weighted_denominator=False)
