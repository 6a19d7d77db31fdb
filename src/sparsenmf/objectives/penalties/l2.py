"""Half the sum of the squared entries, which keeps a factor small and even."""

import numpy as np

from sparsenmf.objectives.bound import Array, Bound

DEGREE = 2


def value(factor: Array) -> float:
    return np.einsum("kn,kn->k", factor, factor, dtype=np.float64).sum() / 2


def bound(factor: Array) -> Bound:
    return Bound(curvature=1.0)
