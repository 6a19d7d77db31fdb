"""Newton coordinate descent for the Hellinger distance, with no threshold."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops import coordinate_descent, divergence
from sparsenmf.loops.cell_terms import warm_up
from sparsenmf.loops.options import Count, CountOrZero

COST = "hellinger"
PAPER = divergence.PAPER
CONVERGES = True
SPARSE = "native"


def solve(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
) -> Iterator[float]:
    warm_up(data, dictionary, activations, warmup)
    return coordinate_descent.descend(data, dictionary, activations, iterations, is_hellinger=True)
