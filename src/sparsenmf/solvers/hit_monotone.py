"""l0-sparse Hellinger NMF by parallel updates that never raise the penalised cost.

It lowers equation 4 of the piano paper. docs/beyond-monotone.md gives the argument.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cuda.arrays import contiguous
from sparsenmf.backends.matrices import RELATIVE_FLOOR
from sparsenmf.loops.divergence import model_floor, warm_up
from sparsenmf.loops.monotone import Steps
from sparsenmf.loops.monotone_arrays import ArraySteps
from sparsenmf.loops.monotone_sparse import SparseSteps
from sparsenmf.loops.options import Count, CountOrZero, Fraction

COST = "hellinger"
REGULARISED = True
DESCENDS = True
SPARSE = "native"
CUDA = "dense"

_WARMUP_STRIDE = 8
_WARMUP_FRAMES_AN_ATOM = 10
_FIRST_ROUNDS = 3


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 20,
    warmup: CountOrZero = 80,
    delta: Fraction = 0.02,
    max_atoms: Count = 16,
) -> Iterator[float]:
    """The warm-up runs on a share of the frames, since it has only to give a rough dictionary."""
    rank, count = activations.shape
    stride = int(np.clip(count // (_WARMUP_FRAMES_AN_ATOM * rank), 1, _WARMUP_STRIDE))
    sample = backend if stride == 1 else backend.every(stride)
    warm_up(sample, dictionary, contiguous(activations[:, ::stride]), warmup)
    steps = _steps(backend, dictionary, activations, model_floor(backend), delta, max_atoms)
    for _ in range(_FIRST_ROUNDS):
        numerator, _ = steps.step()
    for _ in range(iterations):
        steps.step_dictionary(numerator)
        numerator, cost = steps.step()
        yield cost


def encode(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: int,
    delta: float,
    max_atoms: int,
    **_learning: int,
) -> None:
    steps = _steps(backend, dictionary, activations, np.float32(RELATIVE_FLOOR), delta, max_atoms)
    steps.encode(_FIRST_ROUNDS + iterations)


def _steps(backend: Backend, *arguments: Any) -> Steps:
    return backend.pick(Steps, ArraySteps, sparse=SparseSteps)(backend, *arguments)
