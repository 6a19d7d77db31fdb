"""scikit-learn's multiplicative updates, NMF(solver="mu")."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import numpy as np

from sparsenmf.pipeline.peers._scikit_learn import multiplicative_steps
from sparsenmf.solvers import Count, NonNegative

COST = "beta"
SPARSE = "native"

# scikit-learn lets entries shrink for ever, until a division overflows and the factors are NaN.
_NEGLIGIBLE = 1e-18


def solve(
    data: Any,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 200,
    beta: Annotated[float, 0, 2] = 2.0,
    dictionary_l1: NonNegative = 0.0,
    dictionary_l2: NonNegative = 0.0,
    activation_l1: NonNegative = 0.0,
    activation_l2: NonNegative = 0.0,
) -> Iterator[None]:
    penalties = (activation_l1, activation_l2), (dictionary_l1, dictionary_l2)
    steps = multiplicative_steps(data.T, activations.T, dictionary.T, beta, penalties)
    for _ in islice(steps, iterations):
        for factor in (dictionary, activations):
            factor[factor < _NEGLIGIBLE] = 0
        yield
