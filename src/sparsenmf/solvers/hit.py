"""l0-sparse Hellinger NMF by iterative hard thresholding (HIT-NMF)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.newton import FRAMES_A_GROUP, sweep_group
from sparsenmf.backends.cpu.vector_math import dot
from sparsenmf.backends.cuda.arrays import Array, sum_of
from sparsenmf.loops import coordinate_descent, divergence
from sparsenmf.loops.divergence import HELLINGER
from sparsenmf.loops.options import Count, CountOrZero, Fraction
from sparsenmf.loops.sparse_codes import counts_of, is_largest, prices_of
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import TWO

COST = "hellinger"
REGULARISED = True
PAPER = divergence.PAPER
SPARSE = "native"
CUDA = "dense"

_SWEEPS = 2


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
    delta: Fraction = 0.02,
    keep_best: bool = True,
) -> Iterator[float]:
    """Yields the penalised cost of equation 4, which can rise."""
    divergence.warm_up(backend, dictionary, activations, warmup)
    step_at = partial(_Thresholding, sweeps=_SWEEPS, delta=delta, keep_best=keep_best)
    return coordinate_descent.descend(
        backend, HELLINGER, dictionary, activations, iterations, step_at
    )


def encode(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: int,
    warmup: int,
    delta: float,
    keep_best: bool,
) -> None:
    divergence.encode(backend, HELLINGER, dictionary, activations, warmup)
    step = _Thresholding(coordinate_descent.NEWTON_FLOOR, _SWEEPS * iterations, delta, keep_best)
    backend.visit_samples(HELLINGER, dictionary, activations, step)


class _Thresholding(NamedTuple):
    """Alternate equations 5 and 12 on each frame; return the l0 term of equation 4."""

    floor: np.float32
    sweeps: int
    delta: float
    keep_best: bool

    def run(
        self, cost: Cost, levels: np.ndarray, atoms: np.ndarray, sums: np.ndarray, codes: np.ndarray
    ) -> float:
        floor, sweeps, delta, keep_best = self
        states, total = np.zeros((FRAMES_A_GROUP, 3, atoms.shape[1]), np.float32), 0.0
        for first in range(0, len(codes), FRAMES_A_GROUP):
            group = slice(first, min(first + FRAMES_A_GROUP, len(codes)))
            for sweep in range(sweeps):
                sweep_group(states, levels[group], atoms, sums, codes[group], floor, cost)
                for n in range(group.start, group.stop):
                    price = delta * dot(levels[n], levels[n])  # lambda of equation 15
                    ratios = states[n - first, 1]
                    active = _threshold(ratios, atoms, sums, codes[n], price, keep_best)
                    total += price * active if sweep == sweeps - 1 else 0.0
        return total

    def run_on_arrays(
        self, sweep: Callable, levels: Array, dictionary: Array, codes: Array
    ) -> float:
        prices, sums = prices_of(levels, self.delta), dictionary.sum(axis=0)
        for _ in range(self.sweeps):
            models = sweep(levels, codes, dictionary.T, self.floor)
            worth = codes * (2 * ((levels / np.sqrt(models)) @ dictionary) - sums)
            stays = worth > prices
            if self.keep_best:  # if any atom stays, the best one does
                stays |= is_largest(np.where(codes > 0, worth, np.float32(-np.inf)))
            codes *= stays
        return sum_of(prices * counts_of(codes))


@kernel
def _threshold(
    ratios: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    code: np.ndarray,
    price: float,
    keep_best: bool,
) -> int:
    """Equation 12 on all atoms at once; returns how many stay."""
    active, best, best_worth, best_value = 0, -1, 0.0, 0.0
    for k in range(code.size):
        if code[k] > 0:
            worth = code[k] * (TWO * dot(atoms[k], ratios) - sums[k])
            if best < 0 or worth > best_worth:
                best, best_worth, best_value = k, worth, code[k]
            if price < worth:
                active += 1
            else:
                code[k] = 0
    if keep_best and active == 0 and best >= 0:
        code[best], active = best_value, 1
    return active
