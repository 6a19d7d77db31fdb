"""scikit-learn's coordinate descent, an example of a solver that wraps another package."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sparsenmf.pipeline.peers._scikit_learn import coordinate_steps

COST = "euclidean"
DESCENDS = True


def solve(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: int = 100
) -> Iterator[None]:
    # Its samples are rows, so everything is transposed.
    for _ in islice(coordinate_steps(data.T, activations.T, dictionary.T), iterations):
        yield
