"""The piano paper's greedy solvers.

They touch active atoms only, and take frames in blocks so that temporaries stay in cache.
"""

import numpy as np
from scipy.sparse import csr_array

from benchmarks.plain import unit_atoms
from benchmarks.plain.piano import hellinger

_BLOCK = 256
_TINY = np.float32(1e-30)


def _blocks(count):
    return [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]


def _as_sparse(chosen, values, rank):
    """Frames x atoms."""
    starts = np.arange(len(chosen) + 1) * chosen.shape[1]
    return csr_array((values.ravel(), chosen.ravel(), starts), (len(chosen), rank))


def _best_new(scores, taken):
    np.put_along_axis(scores, taken, -np.inf, axis=1)
    best = scores.argmax(axis=1)
    return best, np.maximum(scores[np.arange(len(best)), best], 0)


def hsc(s, a, x, iterations, warmup=0, max_atoms=5, refits=5):
    frames, atoms = s.T, hellinger(s, a, x, warmup)[0].T.copy()
    levels, floor = np.sqrt(frames), 1e-9 * s.mean()
    chosen = np.zeros((len(frames), max_atoms), np.intp)
    values = np.zeros(chosen.shape, s.dtype)
    ratios = np.empty_like(frames)
    for _ in range(iterations):
        atoms /= atoms.sum(axis=1, keepdims=True)
        roots = np.sqrt(atoms)
        for block in _blocks(len(frames)):
            codes = chosen[block], values[block]
            model = _code_greedily(levels[block], atoms, roots, *codes, floor, refits)
            np.divide(levels[block], model, out=ratios[block])
        x = _as_sparse(chosen, values, len(atoms)).T
        usage = x.sum(axis=1)
        used = usage > 0
        atoms[used] *= ((x @ ratios)[used] / usage[used, None]) ** 2
    return unit_atoms(atoms.T, x.toarray())


def _code_greedily(levels, atoms, roots, chosen, values, floor, refits):
    """Fill ``chosen`` and ``values``, and return the root of the model."""
    max_atoms = chosen.shape[1]
    picked = np.empty((len(levels), max_atoms, atoms.shape[1]), atoms.dtype)
    cells = np.zeros((len(levels), 1, atoms.shape[1]), atoms.dtype)

    def root_of_model(size):
        np.matmul(values[:, None, :size], picked[:, :size], out=cells)
        return np.sqrt(np.add(cells, floor, out=cells), out=cells)[:, 0]

    for size in range(1, max_atoms + 1):
        best, score = _best_new((levels - cells[:, 0]) @ roots.T, chosen[:, : size - 1])
        chosen[:, size - 1], values[:, size - 1], picked[:, size - 1] = best, score**2, atoms[best]
        for _ in range(refits if size > 1 else 0):
            ratios = np.divide(levels, root_of_model(size), out=cells[:, 0])
            gains = (picked[:, :size] @ ratios[:, :, None])[:, :, 0]
            values[:, :size] *= np.where(score[:, None] > 0, gains * gains, 1)
        root_of_model(size)
    return cells[:, 0]


def nmf_l0(s, a, x, iterations, max_atoms=5, updates=10):
    frames, atoms = s.T, a.T.copy()
    for _ in range(iterations):
        atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
        chosen, values = _pursue(atoms @ atoms.T, frames @ atoms.T, max_atoms)
        pairs = chosen[:, :, None] * len(atoms) + chosen[:, None]
        for _ in range(updates):
            fitted = np.einsum("nij,nj->ni", (atoms @ atoms.T).take(pairs), values)
            values /= np.maximum(fitted, _TINY)
            for block in _blocks(len(frames)):
                values[block] *= (atoms[chosen[block]] @ frames[block, :, None])[:, :, 0]
            x = _as_sparse(chosen, values, len(atoms))
            denominator = (x.T @ x).toarray() @ atoms
            atoms *= np.divide(
                x.T @ frames, denominator, np.ones_like(atoms), where=denominator > 0
            )
    return unit_atoms(atoms.T, x.T.toarray(), 2)


def _pursue(gram, targets, max_atoms):
    """Non-negative matching pursuit on all frames at once, for atoms of unit length."""
    chosen, values = np.zeros((len(targets), 0), np.intp), np.zeros((len(targets), 0), gram.dtype)
    for size in range(1, max_atoms + 1):
        best, score = _best_new(targets - _as_sparse(chosen, values, len(gram)) @ gram, chosen)
        chosen, values = np.column_stack([chosen, best]), np.column_stack([values, score])
        free, pending = values > 0, np.arange(len(targets))
        while pending.size:
            picks, mask = chosen[pending], free[pending]
            system = gram[picks[:, :, None], picks[:, None]] * (mask[:, :, None] & mask[:, None])
            system[:, range(size), range(size)] = 1 + 8 * np.finfo(gram.dtype).eps
            goal = targets[pending[:, None], picks] * mask
            values[pending] = np.linalg.solve(system, goal[:, :, None])[:, :, 0]
            pending = pending[(values[pending] < 0).any(axis=1)]
            free[pending, values[pending].argmin(axis=1)] = False
    return chosen, values


def hsc_codes(s, a, max_atoms, refits):
    """For fixed atoms of unit sum."""
    chosen, values = np.zeros((s.shape[1], max_atoms), np.intp), np.zeros((s.shape[1], max_atoms))
    _code_greedily(np.sqrt(s.T), a.T, np.sqrt(a.T), chosen, values, _TINY, refits)
    return _as_sparse(chosen, values, a.shape[1]).T.toarray()


def pursuit_codes(s, a, max_atoms):
    """For fixed atoms of unit length."""
    return _as_sparse(*_pursue(a.T @ a, s.T @ a, max_atoms), a.shape[1]).T.toarray()
