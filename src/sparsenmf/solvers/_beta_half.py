"""The beta-divergence at beta = 0.5, which the refit and both labelled methods lower."""

import numpy as np

from sparsenmf.solvers._divergence import RUN, Divergence
from sparsenmf.solvers._jit import ONE, TWO, ZERO, kernel


@kernel
def _weigh(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X (A'(S Z^-1.5) / A'Z^-0.5)^(2/3), for the cost 2 (sqrt s - sqrt z)^2 / sqrt z."""
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, roots, cost = s[first : first + RUN], z[0, first:], z[1, first:], ZERO
        for m in range(observed.size):
            model = max(cells[m], floor)
            root = ONE / np.sqrt(model)
            if measure:
                gap = np.sqrt(max(observed[m], floor)) - model * root
                cost += TWO * gap * gap * root
            cells[m], roots[m] = observed[m] * root * root * root, root
        total += float(cost)
    return total


DIVERGENCE = Divergence(_weigh, exponent=2 / 3, weighted_denominator=True)
