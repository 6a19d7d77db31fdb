"""Multiplicative updates for the Kullback-Leibler divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers._options import Count
from sparsenmf.solvers.loops import divergence
from sparsenmf.solvers.loops.cell_terms import KL

COST = "kl"
PAPER = divergence.PAPER
DESCENDS = True


def solve(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return divergence.alternate(KL, data, dictionary, activations, iterations)
