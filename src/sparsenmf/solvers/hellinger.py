"""Multiplicative updates for the Hellinger distance."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops import divergence
from sparsenmf.loops.cell_terms import HELLINGER
from sparsenmf.loops.options import Count

COST = "hellinger"
PAPER = divergence.PAPER
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"


def solve(
    data: Matrix, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 100
) -> Iterator[float]:
    return divergence.alternate(HELLINGER, data, dictionary, activations, iterations)
