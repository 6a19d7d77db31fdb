"""Exact non-negative least squares from a Gram matrix, by Lawson and Hanson's method."""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel

_RIDGE = 1e-14  # of each diagonal entry; it lets atoms that repeat others share a sample
_ROUNDING = 1e-12


@kernel
def least_squares(gram: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row c of ``targets``, the x >= 0 that minimises x'Gx / 2 - c'x. All in float64."""
    codes = np.zeros(targets.shape)
    improve(gram, targets, codes)
    return codes


@kernel
def improve(gram: np.ndarray, targets: np.ndarray, codes: np.ndarray) -> None:
    """``least_squares`` in place, from codes whose non-zero entries are independent atoms'."""
    rank = len(gram)
    used = np.empty(rank, np.intp)
    lower, trial, slopes = np.empty((rank, rank)), np.empty(rank), np.empty(rank)
    for n in range(len(targets)):
        x, target, size = codes[n], targets[n], 0
        for atom in range(rank):
            if x[atom] > 0:
                used[size] = atom
                _extend(lower, gram, used, size)
                size += 1
        size = _settle(lower, gram, target, used, size, x, trial)
        least = _ROUNDING * max(target.max(), 0.0)
        for _ in range(10 * rank):
            slopes[:] = target
            for atom in used[:size]:
                for k in range(rank):
                    slopes[k] -= x[atom] * gram[atom, k]
            for atom in used[:size]:
                slopes[atom] = 0
            entrant = slopes.argmax()
            if slopes[entrant] <= least:
                break
            used[size] = entrant
            _extend(lower, gram, used, size)
            size = _settle(lower, gram, target, used, size + 1, x, trial)
            if x[entrant] == 0:  # its slope was rounding
                break


@kernel
def _extend(lower: np.ndarray, gram: np.ndarray, used: np.ndarray, i: int) -> None:
    """Row i of the Cholesky factor of the used atoms' Gram matrix."""
    for j in range(i + 1):
        rest = gram[used[i], used[j]]
        for k in range(j):
            rest -= lower[i, k] * lower[j, k]
        if j < i:
            lower[i, j] = rest / lower[j, j]
        else:
            lower[i, i] = np.sqrt(max(rest, _RIDGE * gram[used[i], used[i]], 1e-300))


@kernel
def _settle(
    lower: np.ndarray,
    gram: np.ndarray,
    target: np.ndarray,
    used: np.ndarray,
    size: int,
    x: np.ndarray,
    trial: np.ndarray,
) -> int:
    """Fit the used atoms, dropping those that reach zero. Count the rest."""
    while True:
        for i in range(size):
            rest = target[used[i]]
            for k in range(i):
                rest -= lower[i, k] * trial[k]
            trial[i] = rest / lower[i, i]
        for i in range(size - 1, -1, -1):
            value = trial[i] = trial[i] / lower[i, i]
            for k in range(i):
                trial[k] -= lower[i, k] * value
        share, leaving = 1.0, -1
        for i in range(size):
            if trial[i] <= 0:
                reach = x[used[i]] / max(x[used[i]] - trial[i], 1e-300)
                if reach <= share:
                    share, leaving = reach, i
        for i in range(size):
            x[used[i]] = max(x[used[i]] + share * (trial[i] - x[used[i]]), 0.0)
        if leaving < 0:
            return size
        x[used[leaving]], size = 0, size - 1
        for i in range(leaving, size):
            used[i] = used[i + 1]
            _extend(lower, gram, used, i)
