"""Any beta-divergence from 0 to 2 in few passes, with weights and L1 and L2 penalties."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import beta_updates, least_squares
from sparsenmf.loops.options import Count
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import penalties_of

COST = "beta"
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"
STREAMS = True
WEIGHTS = True
PENALTIES = True


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    held: int = 0,
    *,
    beta: Annotated[float, 0, 2] = 1.0,
    iterations: Count = 100,
    keep_zeros: bool = False,
    **penalties: float,
) -> Iterator[float]:
    """At 2 the cost is least squares, for which coordinate descent is faster."""
    objective = Objective(find_cost(beta), penalties_of(penalties), keep_zeros, held)
    loop = least_squares if beta == 2 else beta_updates
    return loop.descend(backend, objective, dictionary.T, activations, iterations)
