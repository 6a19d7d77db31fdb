"""hals until it converges, and then the search for a lower minimum."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.pipeline.peers._searching import descend_and_search
from sparsenmf.solvers import Count

COST = "euclidean"
SPARSE = "native"


def solve(
    data: Any,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 1000,
    seed: int = 0,
) -> Iterator[float]:
    return descend_and_search("hals", data, dictionary, activations, seed, iterations=iterations)
