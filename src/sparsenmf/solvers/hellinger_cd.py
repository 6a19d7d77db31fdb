"""Newton coordinate descent for the Hellinger distance, with no threshold."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _coordinate_descent, _divergence, hellinger
from sparsenmf.solvers._options import Count, CountOrZero

COST = "hellinger"
PAPER = _divergence.PAPER


def solve(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
) -> Iterator[float]:
    hellinger.warm_up(data, dictionary, activations, warmup)
    return _coordinate_descent.descend(data, dictionary, activations, iterations, is_hellinger=True)
