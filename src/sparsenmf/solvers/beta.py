"""Any beta-divergence from 0 to 2 in few passes, with weights and L1 and L2 penalties."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from sparsenmf.backends.cuda.arrays import on_gpu
from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops.beta_updates import descend
from sparsenmf.loops.least_squares import SWEEPS, LeastSquares
from sparsenmf.loops.options import Count, NonNegative
from sparsenmf.loops.penalties import Penalty
from sparsenmf.objectives.weights import Weights

COST = "beta"
DESCENDS = True
CONVERGES = True
SPARSE = "native"
CUDA = "native"
WEIGHTS = True


def solve(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    weights: Weights | None = None,
    *,
    beta: Annotated[float, 0, 2] = 1.0,
    iterations: Count = 100,
    dictionary_l1: NonNegative = 0.0,
    dictionary_l2: NonNegative = 0.0,
    activation_l1: NonNegative = 0.0,
    activation_l2: NonNegative = 0.0,
) -> Iterator[float]:
    """At 2 the cost is least squares, for which coordinate descent is faster."""
    penalties = Penalty(dictionary_l1, dictionary_l2), Penalty(activation_l1, activation_l2)
    if beta == 2:
        problem = LeastSquares(data, weights, gpu=on_gpu(dictionary))
        return problem.solve(dictionary.T, activations, iterations, SWEEPS, *penalties)
    return descend(data, weights, dictionary.T, activations, beta, penalties, iterations)
