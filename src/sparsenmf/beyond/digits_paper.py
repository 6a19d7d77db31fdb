"""The digits paper's best method, as a baseline at any rank."""

from typing import Any

import numpy as np

from sparsenmf.core.factorization import factorize
from sparsenmf.digits.features import pseudo_inverse_features
from sparsenmf.digits.splits import draw_start

# The lowest cell of the paper's Table 1.
BEST_CELL: dict[str, Any] = {"solver": "multiplicative", "constraint": 2, "inner": 8, "outer": 10}


def paper_features(
    pixels: np.ndarray, train: np.ndarray, rank: int, seed: int, run: int, options: dict[str, Any]
) -> np.ndarray:
    """Features of all rows of ``pixels``, from the same start as the workflow's own cell."""
    data = pixels[train].T
    start = draw_start(data.shape[0], data.shape[1], rank, seed, run)
    learnt = factorize(data, rank, start=start, **BEST_CELL, **options)
    return pseudo_inverse_features(learnt.dictionary, pixels)
