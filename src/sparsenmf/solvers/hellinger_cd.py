"""Newton coordinate descent for the Hellinger distance, with no threshold."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers._options import Count, CountOrZero
from sparsenmf.solvers.loops import coordinate_descent, divergence
from sparsenmf.solvers.loops.cell_terms import warm_up
from sparsenmf.solvers.loops.costs import Matrix

COST = "hellinger"
PAPER = divergence.PAPER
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
