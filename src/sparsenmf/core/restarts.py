"""How alike the atoms of several fits are."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment


def atom_stability(dictionary: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Each atom's mean cosine with its partner in each other dictionary, matched one to one."""
    atoms, total = _directions(dictionary), np.zeros(dictionary.shape[1])
    for other in others:
        cosines = atoms.T @ _directions(other)
        total += cosines[linear_sum_assignment(cosines, maximize=True)]
    return np.minimum(total / len(others), 1)


def _directions(dictionary: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(dictionary.astype(np.float64), axis=0)
    return dictionary / np.where(lengths > 0, lengths, 1)
