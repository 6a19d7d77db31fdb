"""scikit-learn's coordinate descent, NMF(solver="cd")."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from sparsenmf.pipeline.peers._scikit_learn import coordinate_steps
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
    seed: int = 0,
) -> Iterator[None]:
    penalties = (activation_l1, activation_l2), (dictionary_l1, dictionary_l2)
    steps = coordinate_steps(data.T, activations.T, dictionary.T, penalties, shuffle, seed)
    return islice(steps, iterations)
