"""beta until it converges, and then the search for a lower minimum."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np

from sparsenmf.pipeline.peers._searching import descend_and_search
from sparsenmf.solvers import Count

COST = "beta"
SPARSE = "native"


def solve(
    data: Any,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    beta: Annotated[float, 0, 2] = 1.0,
    iterations: Count = 1000,
    seed: int = 0,
) -> Iterator[float]:
    options = {"beta": beta, "iterations": iterations}
    return descend_and_search("beta", data, dictionary, activations, seed, **options)
