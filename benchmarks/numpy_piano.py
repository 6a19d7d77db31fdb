"""Vectorised NumPy versions of the greedy solvers, in float32.

They touch active atoms only, and take frames in blocks so that temporaries stay in cache.
"""

import numpy as np
from scipy.sparse import csr_array

from sparsenmf.core.starts import Factors

_BLOCK = 256
_MAX_ATOMS = 5
_TINY = np.float32(1e-30)


def _blocks(count: int) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]


def _as_sparse(chosen: np.ndarray, values: np.ndarray, rank: int) -> csr_array:
    """Frames x atoms."""
    starts = np.arange(len(chosen) + 1) * chosen.shape[1]
    return csr_array((values.ravel(), chosen.ravel(), starts), (len(chosen), rank))


def _best_new(scores: np.ndarray, taken: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    np.put_along_axis(scores, taken, -np.inf, axis=1)
    best = scores.argmax(axis=1)
    return best, np.maximum(scores[np.arange(len(best)), best], 0)


def hsc(s: np.ndarray, dictionary: np.ndarray, iterations: int) -> Factors:
    frames, atoms = s.T, dictionary.T.copy()
    levels, floor = np.sqrt(frames), np.float32(1e-9 * s.mean())
    chosen = np.zeros((len(frames), _MAX_ATOMS), np.intp)
    values = np.zeros(chosen.shape, np.float32)
    ratios = np.empty_like(frames)
    for _ in range(iterations):
        atoms /= atoms.sum(axis=1, keepdims=True)
        roots = np.sqrt(atoms)
        for block in _blocks(len(frames)):
            model = _code_greedily(levels[block], atoms, roots, chosen[block], values[block], floor)
            np.divide(levels[block], model, out=ratios[block])
        x = _as_sparse(chosen, values, len(atoms)).T
        usage = x.sum(axis=1)
        used = usage > 0
        atoms[used] *= ((x @ ratios)[used] / usage[used, None]) ** 2
    return atoms.T, x.toarray()


def _code_greedily(
    levels: np.ndarray,
    atoms: np.ndarray,
    roots: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
) -> np.ndarray:
    """Fill ``chosen`` and ``values``, and return the root of the model."""
    picked = np.empty((len(levels), _MAX_ATOMS, atoms.shape[1]), np.float32)
    cells = np.zeros((len(levels), 1, atoms.shape[1]), np.float32)

    def root_of_model(size: int) -> np.ndarray:
        np.matmul(values[:, None, :size], picked[:, :size], out=cells)
        return np.sqrt(np.add(cells, floor, out=cells), out=cells)[:, 0]

    for size in range(1, _MAX_ATOMS + 1):
        best, score = _best_new((levels - cells[:, 0]) @ roots.T, chosen[:, : size - 1])
        chosen[:, size - 1], values[:, size - 1], picked[:, size - 1] = best, score**2, atoms[best]
        for _ in range(5 if size > 1 else 0):
            ratios = np.divide(levels, root_of_model(size), out=cells[:, 0])
            gains = (picked[:, :size] @ ratios[:, :, None])[:, :, 0]
            values[:, :size] *= np.where(score[:, None] > 0, gains * gains, 1)
        root_of_model(size)
    return cells[:, 0]


def nmf_l0(s: np.ndarray, dictionary: np.ndarray, iterations: int) -> Factors:
    frames, atoms = s.T, dictionary.T.copy()
    for _ in range(iterations):
        atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
        chosen, values = _pursue(atoms @ atoms.T, frames @ atoms.T)
        pairs = chosen[:, :, None] * len(atoms) + chosen[:, None]
        for _ in range(10):
            fitted = np.einsum("nij,nj->ni", (atoms @ atoms.T).take(pairs), values)
            values /= np.maximum(fitted, _TINY)
            for block in _blocks(len(frames)):
                values[block] *= (atoms[chosen[block]] @ frames[block, :, None])[:, :, 0]
            x = _as_sparse(chosen, values, len(atoms))
            denominator = (x.T @ x).toarray() @ atoms
            atoms *= np.divide(
                x.T @ frames, denominator, np.ones_like(atoms), where=denominator > 0
            )
    return atoms.T, x.T.toarray()


def _pursue(gram: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative matching pursuit on all frames at once. A negative weight drops its atom."""
    chosen, values = np.zeros((len(targets), 0), np.intp), np.zeros((len(targets), 0), np.float32)
    for size in range(1, _MAX_ATOMS + 1):
        best, score = _best_new(targets - _as_sparse(chosen, values, len(gram)) @ gram, chosen)
        chosen, values = np.column_stack([chosen, best]), np.column_stack([values, score])
        free, pending = values > 0, np.arange(len(targets))
        while pending.size:
            picks, mask = chosen[pending], free[pending]
            system = gram[picks[:, :, None], picks[:, None]] * (mask[:, :, None] & mask[:, None])
            system[:, range(size), range(size)] = 1 + 1e-6  # atoms have unit length
            goal = targets[pending[:, None], picks] * mask
            values[pending] = np.linalg.solve(system, goal[:, :, None])[:, :, 0]
            pending = pending[(values[pending] < 0).any(axis=1)]
            free[pending, values[pending].argmin(axis=1)] = False
    return chosen, values
