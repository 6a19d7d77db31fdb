"""Non-negative orthogonal matching pursuit, from A'A and A's alone."""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled
from sparsenmf.loops.sparse_codes import best_new_atom

# float32 products make anything smaller than this share indistinguishable from zero.
_ROUNDING = 1e-6


@kernel
def pursue(gram: np.ndarray, targets: np.ndarray, chosen: np.ndarray, values: np.ndarray) -> None:
    """For each row A's of ``targets``: add the atom that best matches the residual, fit the
    chosen atoms by non-negative least squares, and repeat until the places are full."""
    places = chosen.shape[1]
    scores = np.empty(len(gram), np.float32)
    system, weights = np.empty((places, places + 1)), np.empty(places)
    work, trial = np.empty((places, places + 1)), np.empty(places)
    free = np.empty(places, np.bool_)
    for n in range(len(targets)):
        weights[:], free[:], chosen[n] = 0, False, 0
        least = 0.0
        for size in range(places):
            for k in range(scores.size):
                scores[k] = targets[n, k]
            for place in range(size):
                add_scaled(scores, np.float32(-weights[place]), gram[chosen[n, place]])
            best = best_new_atom(scores, chosen[n, :size])
            if best < 0 or scores[best] <= least:
                break
            least = max(least, _ROUNDING * scores[best])
            chosen[n, size] = best
            for place in range(size + 1):
                system[size, place] = system[place, size] = gram[best, chosen[n, place]]
            system[size, places] = targets[n, best]
            _fit(system, size + 1, weights, free, work, trial, least)
        for place in range(places):
            values[n, place] = weights[place]


@kernel
def _fit(
    system: np.ndarray,
    size: int,
    weights: np.ndarray,
    free: np.ndarray,
    work: np.ndarray,
    trial: np.ndarray,
    least: float,
) -> None:
    """Lawson and Hanson's active-set method on [G | c], from the weights so far."""
    for _ in range(3 * size):
        entering, steepest = -1, least
        for i in range(size):
            if not free[i]:
                slope = system[i, -1]
                for j in range(size):
                    slope -= system[i, j] * weights[j]
                if slope > steepest:
                    entering, steepest = i, slope
        if entering < 0:
            return
        free[entering] = True
        while True:
            _solve_free(system, size, free, work, trial)
            share, leaving = 1.0, -1
            for i in range(size):
                if free[i] and trial[i] <= 0:
                    reach = weights[i] / max(weights[i] - trial[i], 1e-300)
                    if reach <= share:
                        share, leaving = reach, i
            for i in range(size):
                weights[i] = max(weights[i] + share * (trial[i] - weights[i]), 0.0)
            if leaving < 0:
                break
            weights[leaving], free[leaving] = 0, False


@kernel
def _solve_free(
    system: np.ndarray, size: int, free: np.ndarray, work: np.ndarray, solution: np.ndarray
) -> None:
    """Least squares on the free atoms by elimination. An atom that repeats others gets zero."""
    for i in range(size):
        solution[i] = system[i, -1]
        for j in range(i, size):
            work[i, j] = system[i, j]
    for i in range(size):
        usable = free[i] and work[i, i] > _ROUNDING * system[i, i]
        work[i, i] = 1 / work[i, i] if usable else 0.0
        for below in range(i + 1, size):
            factor = work[i, below] * work[i, i]
            solution[below] -= factor * solution[i]
            for j in range(below, size):
                work[below, j] -= factor * work[i, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            solution[i] -= work[i, j] * solution[j]
        solution[i] *= work[i, i]
