"""Hoyer's sparseness: 0 where all entries are equal, and 1 where only one is not zero."""

import numpy as np


def mean_sparseness(columns: np.ndarray) -> float | None:
    """The mean over the columns that are not all zero."""
    columns, root = columns[:, columns.any(axis=0)], np.sqrt(len(columns))
    if root == 1:
        return None
    ratios = columns.sum(axis=0) / np.linalg.norm(columns, axis=0)
    return float(np.mean(root - ratios) / (root - 1)) if ratios.size else 0.0
