"""Multiplicative updates for the Kullback-Leibler divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import divergence
from sparsenmf.loops.options import Count
from sparsenmf.objectives.costs import find_cost

COST = "kl"
PAPER = divergence.PAPER
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"


def solve(
    backend: Backend, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    factors = dictionary, activations
    return divergence.alternate(backend, find_cost(COST), *factors, iterations, floor=backend.floor)
