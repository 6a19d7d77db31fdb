"""What the workflow does to every solver's factors alike, before it scores them."""

import numpy as np

_BLOCK = 1024


def atom_sums(dictionary: np.ndarray) -> np.ndarray:
    """What to divide each atom by for unit sum. A dead atom stays as it is."""
    sums = dictionary.sum(axis=0, dtype=np.float64)
    return np.where(sums > 0, sums, 1)


def squared_error(data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray) -> float:
    """Half the squared norm of the residual."""
    total = 0.0
    for first in range(0, data.shape[1], _BLOCK):
        block = slice(first, first + _BLOCK)
        residual = data[:, block].T - activations[:, block].T @ dictionary.T
        total += np.einsum("ij,ij->i", residual, residual).sum(dtype=np.float64)
    return float(total) / 2
