"""Multiplicative updates for the Itakura-Saito divergence."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops import divergence
from sparsenmf.loops.cell_terms import ITAKURA_SAITO
from sparsenmf.loops.options import Count

COST = "itakura_saito"
PAPER = divergence.PAPER
DESCENDS = True
CONVERGES = True
SPARSE = "blocks"
CUDA = "dense"


def solve(
    data: Matrix, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return divergence.alternate(ITAKURA_SAITO, data, dictionary, activations, iterations)
