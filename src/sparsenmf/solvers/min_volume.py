"""Least squares with the tightest atoms that enclose the samples, for spectra and mixtures."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import least_squares
from sparsenmf.loops.options import Count, NonNegative
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import Penalty, _volume

COST = "euclidean"
PAPER = "after Leplat, Ang and Gillis (2019)"
DESCENDS = True
CONVERGES = True
REGULARISED = True
SPARSE = "native"
WEIGHTS = True

_PLAIN_STEPS, _STEPS = 100, 20
_LEAST_NOISE = 1e-3  # of the data's norm


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    held: int = 0,
    *,
    iterations: Count = 100,
    volume: NonNegative = 0.005,
) -> Iterator[float]:
    """Lower |S - AX|^2 / 2 + strength x log det(I + A'A / delta), for atoms of unit sum.

    A plain fit comes first. Samples that noise has pushed outside the atoms' cone pull on it as
    hard as that noise is large, so the strength is ``volume`` x |residual| x |model| / root of the
    features' count. The cone moves slowly, so an iteration is 20 steps of ``hals``.
    """
    factors, plain = (dictionary.T, activations), least_squares.SQUARES._replace(held=held)
    *_, cost = least_squares.descend(backend, plain, *factors, _PLAIN_STEPS)
    size = math.sqrt(np.vdot(*(np.einsum("jn,kn->jk", f, f, dtype=np.float64) for f in factors)))
    noise = max(math.sqrt(2 * cost), _LEAST_NOISE * size)
    strength = volume * noise * size / math.sqrt(len(dictionary))
    objective = Objective(plain.cost, (Penalty(((_volume, strength),)), Penalty()), held=held)
    steps = least_squares.descend(backend, objective, *factors, iterations * _STEPS)
    yield from islice(steps, _STEPS - 1, None, _STEPS)
