"""Newton coordinate descent for the Hellinger distance, with no threshold."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import coordinate_descent, divergence
from sparsenmf.loops.options import Count, CountOrZero
from sparsenmf.objectives.costs import find_cost

COST = "hellinger"
PAPER = divergence.PAPER
CONVERGES = True
SPARSE = "native"


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
) -> Iterator[float]:
    divergence.warm_up(backend, dictionary, activations, warmup)
    return coordinate_descent.descend(backend, find_cost(COST), dictionary, activations, iterations)
