"""Move scale between the two factors without changing their product."""

import numpy as np


def normalize_atoms(dictionary: np.ndarray, activations: np.ndarray, order: int = 1) -> None:
    """Give atoms unit sum (or unit length, at order 2). Dead atoms stay as they are."""
    norms = np.linalg.norm(dictionary, ord=order, axis=0)
    norms[norms < 1e-30] = 1
    dictionary /= norms
    activations *= norms[:, None]
