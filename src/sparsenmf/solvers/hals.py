"""Least squares by extrapolated coordinate descent, with weights and L1 and L2 penalties."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.cuda.arrays import on_gpu
from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops.least_squares import SWEEPS, LeastSquares
from sparsenmf.loops.options import Count, NonNegative
from sparsenmf.loops.penalties import Penalty
from sparsenmf.objectives.weights import Weights

COST = "euclidean"
PAPER = "after Cichocki and Phan (2009), and Ang and Gillis (2019)"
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
    iterations: Count = 200,
    sweeps: Count = SWEEPS,
    dictionary_l1: NonNegative = 0.0,
    dictionary_l2: NonNegative = 0.0,
    activation_l1: NonNegative = 0.0,
    activation_l2: NonNegative = 0.0,
) -> Iterator[float]:
    penalties = Penalty(dictionary_l1, dictionary_l2), Penalty(activation_l1, activation_l2)
    problem = LeastSquares(data, weights, gpu=on_gpu(dictionary))
    return problem.solve(dictionary.T, activations, iterations, sweeps, *penalties)
