"""The projection of ``loops/hoyer.py``, on all rows of a non-negative factor at once."""

import math

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, beside
from sparsenmf.loops.hoyer import EXCLUDED, ROUNDING


def project_rows(rows: Array, sparseness: float) -> None:
    size = rows.shape[1]
    ratio = math.sqrt(size) - sparseness * (math.sqrt(size) - 1)  # the wanted L1 / L2
    exact = rows.astype(np.float64)
    top = exact.max(axis=1, keepdims=True)
    ties = exact == top
    ranked = np.where(ties, beside(rows, -np.arange(size) / size), EXCLUDED)
    shifted = np.where(
        _sums(ties) > ratio**2,
        ranked - ranked.max(axis=1, keepdims=True),
        (exact - top) / np.maximum(top, 1e-300),
    )
    inside = shifted > EXCLUDED / 2
    while True:
        count, total = _sums(inside), _sums(shifted * inside)
        scatter = _sums((shifted * inside) ** 2) - total**2 / count
        is_flat = (count <= ratio**2 * (1 + ROUNDING)) | (scatter <= 0)
        spread = np.where(is_flat, 0, scatter) / np.where(is_flat, 1, count * (count - ratio**2))
        threshold = total / count - ratio * np.sqrt(spread)
        dropped = inside & ~is_flat & (shifted <= threshold * (1 - ROUNDING))
        if not dropped.any():
            break
        inside &= ~dropped
    shaped = np.where(is_flat, 1, shifted - threshold) * inside
    rows[:] = shaped * np.sqrt(_sums(exact**2) / _sums(shaped**2))


def _sums(rows: Array) -> Array:
    return rows.sum(axis=1, keepdims=True)
