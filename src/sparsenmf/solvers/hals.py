"""Least squares by extrapolated coordinate descent, with weights and L1 and L2 penalties."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers._options import Count, NonNegative
from sparsenmf.solvers.cuda.arrays import on_gpu
from sparsenmf.solvers.loops.costs import Matrix, Weights
from sparsenmf.solvers.loops.least_squares import SWEEPS, LeastSquares
from sparsenmf.solvers.loops.penalties import Penalty

COST = "euclidean"
PAPER = "after Cichocki and Phan (2009), and Ang and Gillis (2019)"
DESCENDS = True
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
