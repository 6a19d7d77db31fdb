"""The sum of the entries, which makes a factor sparse."""

import numpy as np

from sparsenmf.objectives.bound import Array, Bound

DEGREE = 1


def value(factor: Array) -> float:
    return factor.sum(axis=1, dtype=np.float64).sum()


def bound(factor: Array) -> Bound:
    return Bound(slope=1.0)
