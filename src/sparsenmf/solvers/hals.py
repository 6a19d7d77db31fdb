"""Least squares by extrapolated coordinate descent, with weights and L1 and L2 penalties."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import least_squares
from sparsenmf.loops.options import Count
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import penalties_of

COST = "euclidean"
PAPER = "after Cichocki and Phan (2009), and Ang and Gillis (2019)"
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
    iterations: Count = 200,
    sweeps: Count = least_squares.SWEEPS,
    keep_zeros: bool = False,
    **penalties: float,
) -> Iterator[float]:
    objective = Objective(find_cost(COST), penalties_of(penalties), keep_zeros, held)
    return least_squares.descend(backend, objective, dictionary.T, activations, iterations, sweeps)
