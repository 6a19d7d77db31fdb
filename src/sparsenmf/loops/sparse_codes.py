"""Activations with a few atoms in each sample, kept as lists of atoms and values."""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cuda.arrays import Array, beside
from sparsenmf.objectives.maths import ZERO

ATOMS_A_PASS = 5  # atoms that share a pass over a sample; the default L


class SparseCodes:
    """``chosen[n]`` lists the atoms of sample n and ``values[n]`` their weights; spare places
    have weight zero."""

    def __init__(self, activations: np.ndarray, max_atoms: int) -> None:
        rank, count = activations.shape
        self.chosen = np.zeros((count, min(max_atoms, rank)), np.int32)
        self.values = np.zeros(self.chosen.shape, np.float32)

    def store(self, activations: np.ndarray) -> None:
        activations[:] = 0
        _scatter(self.chosen, self.values, activations)


@kernel
def _scatter(chosen: np.ndarray, values: np.ndarray, activations: np.ndarray) -> None:
    for n in range(chosen.shape[0]):
        for place in range(chosen.shape[1]):
            activations[chosen[n, place], n] += values[n, place]


@kernel
def best_new_atom(scores: np.ndarray, taken: np.ndarray) -> int:
    """The atom with the largest positive score that is not taken, or -1. Changes ``scores``."""
    for place in range(taken.size):
        scores[taken[place]] = 0
    # A maximum and then a search, because the maximum alone vectorises.
    top = np.float32(0)
    for k in range(scores.size):
        top = max(top, scores[k])
    if top > 0:
        for k in range(scores.size):
            if scores[k] == top:
                return k
    return -1


@kernel
def used_places(values: np.ndarray) -> int:
    """How many places there are up to the last one with weight."""
    size = values.size
    while size and values[size - 1] == 0:
        size -= 1
    return size


@kernel
def five_atoms(atoms: np.ndarray, chosen: np.ndarray, first: int, end: int) -> tuple:
    """The atoms in five places from ``first``. The one before ``end`` fills any that are left."""
    last = end - 1
    return (
        atoms[chosen[first]],
        atoms[chosen[min(first + 1, last)]],
        atoms[chosen[min(first + 2, last)]],
        atoms[chosen[min(first + 3, last)]],
        atoms[chosen[min(first + 4, last)]],
    )


@kernel
def five_values(values: np.ndarray, first: int) -> tuple:
    """The weights in five places from ``first``, with zeros past the end."""
    left = values.size - first
    return (
        values[first],
        values[first + 1] if left > 1 else ZERO,
        values[first + 2] if left > 2 else ZERO,
        values[first + 3] if left > 3 else ZERO,
        values[first + 4] if left > 4 else ZERO,
    )


@kernel
def match_atoms(
    matches: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, vector: np.ndarray
) -> None:
    """The inner product of ``vector`` with each chosen atom, five to a pass."""
    for first in range(0, matches.size, ATOMS_A_PASS):
        a, b, c, d, e = five_atoms(atoms, chosen, first, matches.size)
        on_a = on_b = on_c = on_d = on_e = ZERO
        for m in range(vector.size):
            on_a += a[m] * vector[m]
            on_b += b[m] * vector[m]
            on_c += c[m] * vector[m]
            on_d += d[m] * vector[m]
            on_e += e[m] * vector[m]
        found = (on_a, on_b, on_c, on_d, on_e)
        for place in range(min(ATOMS_A_PASS, matches.size - first)):
            matches[first + place] = found[place]


@kernel
def add_atoms(total: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray) -> None:
    """``total += Ax``, five atoms to a pass."""
    for first in range(0, values.size, ATOMS_A_PASS):
        a, b, c, d, e = five_atoms(atoms, chosen, first, values.size)
        u, v, w, x, y = five_values(values, first)
        for m in range(total.size):
            total[m] += u * a[m] + v * b[m] + w * c[m] + x * d[m] + y * e[m]


def prices_of(levels: Array, delta: float) -> Array:
    """Lambda of equation 15, for each frame."""
    return delta * (levels * levels).sum(axis=1, keepdims=True)


def counts_of(codes: Array) -> Array:
    """How many atoms each row of dense codes uses."""
    return (codes > 0).sum(axis=1, keepdims=True, dtype=np.float32)


def is_largest(values: Array) -> Array:
    """True once in each row."""
    return values.argmax(axis=1)[:, None] == beside(values, np.arange(values.shape[1]))
