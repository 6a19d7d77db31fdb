"""Move scale between the two factors without changing their product."""

import numpy as np


def normalize_atoms(dictionary: np.ndarray, activations: np.ndarray, order: int = 1) -> None:
    """Give atoms unit sum (or unit length, at order 2). Dead atoms stay as they are."""
    norms = np.linalg.norm(dictionary, ord=order, axis=0)
    norms[norms < 1e-30] = 1
    dictionary /= norms
    activations *= norms[:, None]


def restore_atoms(dictionary: np.ndarray, activations: np.ndarray, given: np.ndarray) -> None:
    """Put back the first atoms, which have changed only in scale. None may be empty."""
    first = slice(given.shape[1])
    sums = [atoms.sum(axis=0, dtype=np.float64) for atoms in (dictionary[:, first], given)]
    activations[first] *= (sums[0] / sums[1])[:, None]
    dictionary[:, first] = given
