"""Multiplicative updates for the Itakura-Saito divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers._options import Count
from sparsenmf.solvers.loops import divergence
from sparsenmf.solvers.loops.cell_terms import ITAKURA_SAITO
from sparsenmf.solvers.loops.costs import Matrix

COST = "itakura_saito"
PAPER = divergence.PAPER
DESCENDS = True
SPARSE = "blocks"
CUDA = "dense"


def solve(
    data: Matrix, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return divergence.alternate(ITAKURA_SAITO, data, dictionary, activations, iterations)
