"""scikit-learn's multiplicative updates, NMF(solver="mu")."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np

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
    beta: Annotated[float, 1, 2] = 2.0,
    dictionary_l1: NonNegative = 0.0,
    dictionary_l2: NonNegative = 0.0,
    activation_l1: NonNegative = 0.0,
    activation_l2: NonNegative = 0.0,
) -> Iterator[None]:
    # Its own steps, which work in place. The public function would also check and score.
    from sklearn.decomposition._nmf import _multiplicative_update_h, _multiplicative_update_w

    samples, weights, atoms = data.T, activations.T, dictionary.T
    for _ in range(iterations):
        _multiplicative_update_w(samples, weights, atoms, beta, activation_l1, activation_l2, 1.0)
        _multiplicative_update_h(samples, weights, atoms, beta, dictionary_l1, dictionary_l2, 1.0)
        atoms[atoms < (np.finfo(np.float64).eps if beta == 1 else _NEGLIGIBLE)] = 0
        weights[weights < _NEGLIGIBLE] = 0
        yield
