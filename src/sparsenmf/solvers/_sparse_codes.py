"""Activations with a few atoms in each sample, kept as lists of atoms and values."""

import numpy as np

from sparsenmf.solvers._jit import kernel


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
