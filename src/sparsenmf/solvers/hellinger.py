"""Multiplicative updates for the Hellinger distance."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import divergence
from sparsenmf.loops.options import Count
from sparsenmf.objectives.costs import find_cost

COST = "hellinger"
PAPER = divergence.PAPER
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"


def solve(
    backend: Backend, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return divergence.alternate(backend, find_cost(COST), dictionary, activations, iterations)
