"""The log-volume of the atoms, each at unit sum: log det(I + A'A / delta).

No rescaling changes it. It is no option of the general solvers, since ``min_volume`` sets its
strength from the data.
"""

import numpy as np

from sparsenmf.objectives.bound import Array, Bound

DEGREE = 0
# Over the features' count, which is the inverse of a flat atom's squared length. Without delta,
# two atoms would gain without end by merging.
DELTA = 0.1


def _gram(factor: Array) -> tuple[np.ndarray, np.ndarray, float]:
    """A'A + delta I for atoms of unit sum, with the sums and delta."""
    atoms, delta = factor.astype(np.float64), DELTA / factor.shape[1]
    sums = atoms.sum(axis=1, keepdims=True)
    sums[sums < 1e-12] = np.inf  # an empty atom has no part in it
    atoms /= sums
    return atoms @ atoms.T + delta * np.eye(len(atoms)), sums, delta


def value(factor: Array) -> float:
    gram, _, delta = _gram(factor)
    return max(np.linalg.slogdet(gram / delta)[1], 0.0)


def bound(factor: Array) -> Bound:
    """With sums s, the value is log det(A'A + delta diag(s^2)) - 2 sum(log s), and a constant.

    The first part lies below its tangent in A'A (Fu and others, 2016). The terms in s enter by
    their slopes, so this bound holds only nearby; a descent undoes any step that raises its cost.
    """
    gram, sums, delta = _gram(factor)
    inverse = np.linalg.inv(gram)
    slope = 2 * (delta * inverse.diagonal()[:, None] - 1) / sums
    return Bound(slope, coupling=2 * inverse / (sums * sums.T))
