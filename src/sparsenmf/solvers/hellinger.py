"""Multiplicative updates for the Hellinger distance."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _divergence
from sparsenmf.solvers._divergence import RUN
from sparsenmf.solvers._jit import ONE, TINY, ZERO, kernel
from sparsenmf.solvers._options import Count
from sparsenmf.solvers._scaling import normalize_atoms

COST = "hellinger"
PAPER = _divergence.PAPER
DESCENDS = True


def solve(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return _divergence.alternate(DIVERGENCE, data, dictionary, activations, iterations)


def warm_up(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, iterations: int
) -> None:
    """The start of every Newton and greedy method. It leaves atoms of unit sum."""
    for _ in solve(data, dictionary, activations, iterations=iterations):
        pass
    normalize_atoms(dictionary, activations)


def encode(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: int
) -> None:
    _divergence.encode(DIVERGENCE, data, dictionary, activations, iterations)


@kernel
def _weigh(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X (A' sqrt(S / Z) / A'1)^2, for the cost of equation 2."""
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, cost = s[first : first + RUN], z[0, first:], ZERO
        for m in range(observed.size):
            model = max(cells[m], floor)
            # sqrt(s / z) as s / sqrt(s z), which takes one reciprocal root and no division
            ratio = observed[m] * (ONE / np.sqrt(observed[m] * model + TINY))
            cost += model * (ratio - ONE) * (ratio - ONE)
            cells[m] = ratio
        total += float(cost)
    return total


DIVERGENCE = _divergence.Divergence(_weigh, exponent=2, weighted_denominator=False)
