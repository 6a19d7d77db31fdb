"""Multiplicative updates for the Itakura-Saito divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _divergence
from sparsenmf.solvers._divergence import RUN
from sparsenmf.solvers._jit import ONE, ZERO, kernel
from sparsenmf.solvers._options import Count
from sparsenmf.solvers._vector_math import logarithm

COST = "itakura_saito"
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
    """X <- X sqrt(A'(S / Z^2) / A'(1 / Z)), for the cost s / z - log(s / z) - 1.

    The data is floored too, since a zero would cost infinitely much.
    """
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, inverses, cost = s[first : first + RUN], z[0, first:], z[1, first:], ZERO
        for m in range(observed.size):
            inverse = ONE / max(cells[m], floor)
            ratio = max(observed[m], floor) * inverse
            if measure:
                cost += (ratio - ONE) - logarithm(ratio)
            cells[m], inverses[m] = ratio * inverse, inverse
        total += float(cost)
    return total


DIVERGENCE = _divergence.Divergence(_weigh, exponent=0.5, weighted_denominator=True)
