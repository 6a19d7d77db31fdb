"""scikit-learn's coordinate descent, NMF(solver="cd")."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.solvers import Count, NonNegative

COST = "euclidean"
SPARSE = "native"


def solve(
    data: Any,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 200,
    shuffle: bool = False,
    dictionary_l1: NonNegative = 0.0,
    dictionary_l2: NonNegative = 0.0,
    activation_l1: NonNegative = 0.0,
    activation_l2: NonNegative = 0.0,
) -> Iterator[None]:
    # Its own step. The public function would check the data on the clock in every iteration.
    from sklearn.decomposition._nmf import _update_coordinate_descent as sweep

    samples, order = data.T, (shuffle, np.random.RandomState(0))
    weights, atoms = np.ascontiguousarray(activations.T), np.ascontiguousarray(dictionary)
    for _ in range(iterations):
        sweep(samples, weights, atoms, activation_l1, activation_l2, *order)
        sweep(data, atoms, weights, dictionary_l1, dictionary_l2, *order)
        dictionary[:], activations[:] = atoms, weights.T
        yield
