"""Multiplicative updates for the Kullback-Leibler divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops import divergence
from sparsenmf.loops.cell_terms import KL
from sparsenmf.loops.options import Count

COST = "kl"
PAPER = divergence.PAPER
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"


def solve(
    data: Matrix, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return divergence.alternate(KL, data, dictionary, activations, iterations)
