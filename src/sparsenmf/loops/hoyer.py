"""Projection onto a given Hoyer sparseness (equation 16 of the digits paper)."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.backends.cpu.blocks import for_blocks
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cuda.arrays import Array, beside, to_host
from sparsenmf.errors import InputError

ROUNDING = 1e-12
EXCLUDED = -1e30
_BLOCK = 512


def project_sparseness(vectors: ArrayLike, sparseness: float) -> np.ndarray:
    """The nearest non-negative vector of the same length and the wanted Hoyer sparseness.

    ``vectors`` is one vector, or a matrix whose columns are projected one by one.
    ``sparseness`` runs from 0 (all entries equal) to 1 (a single non-zero entry).
    A zero vector stays zero. Where equal largest entries leave several nearest
    vectors, as in a constant vector, earlier entries get more weight.
    float32 stays float32; other input gives float64.

    >>> project_sparseness([3.0, 4.0], 1.0)
    array([0., 5.])
    """
    array = np.asarray(to_host(vectors))
    if not isinstance(sparseness, Real) or not 0 <= float(sparseness) <= 1:
        raise InputError(f"sparseness must be a number from 0 to 1, not {sparseness!r}.")
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "biuf":
        raise InputError("Give a vector of real numbers, or a matrix with one in each column.")
    if not np.isfinite(array).all():
        raise InputError("The vectors hold NaN or infinity. Replace or remove those entries.")
    dtype = np.float32 if array.dtype == np.float32 else np.float64
    rows = np.array(array.T, dtype=dtype, order="C", ndmin=2)
    project_rows(rows, float(sparseness))
    return beside(vectors, rows.T.reshape(array.shape))


def project_factor(rows: np.ndarray, sparseness: float) -> None:
    """``project_rows`` for any memory order."""

    def project_block(block: slice) -> None:
        copy = np.ascontiguousarray(rows[block])
        project_rows(copy, sparseness)
        rows[block] = copy

    if rows.flags.c_contiguous:
        project_rows(rows, sparseness)
    else:
        for_blocks(project_block, len(rows), _BLOCK)


@kernel
def project_rows(rows: np.ndarray, sparseness: float) -> None:
    """Project each row in place."""
    size = rows.shape[1]
    ratio = math.sqrt(size) - sparseness * (math.sqrt(size) - 1)  # the wanted L1 / L2
    shifted = np.empty(size)
    for index in range(rows.shape[0]):
        row = rows[index]
        top, bottom = row[0], row[0]
        for i in range(size):
            top, bottom = max(top, row[i]), min(bottom, row[i])
        unit = np.float64(max(top, -bottom))
        if unit < 1e-300:
            continue
        # Measuring down from the top entry keeps the variance of the support exact.
        squares, ties = 0.0, 0
        for i in range(size):
            squares += (row[i] / unit) ** 2
            ties += row[i] == top
            shifted[i] = (np.float64(row[i]) - top) / unit
        if ties > ratio**2:
            # Every answer that lies on the ties is equally near: rank them by position.
            for i in range(size):
                shifted[i] = -i / size if row[i] == top else EXCLUDED
            shifted -= shifted.max()
        _cut_to_ratio(shifted, ratio)
        kept = 0.0
        for i in range(size):
            kept += shifted[i] ** 2
        gain = unit * math.sqrt(squares / kept)
        for i in range(size):
            row[i] = gain * shifted[i]


@kernel
def _cut_to_ratio(values: np.ndarray, ratio: float) -> None:
    """Replace v by max(0, v - t), for the t at which L1 / L2 equals ``ratio``.

    On a fixed support t has a closed form. It only rises as entries drop out,
    so a few passes find it exactly, sooner than a sort would.
    """
    cut, threshold, previous = EXCLUDED / 2, 0.0, values.size + 1.0
    while True:
        count = total = squares = 0.0
        for i in range(values.size):
            inside = values[i] > cut
            value = values[i] if inside else 0.0
            count += 1.0 if inside else 0.0
            total += value
            squares += value * value
        if count >= previous:
            break
        scatter = squares - total * total / count
        if count <= ratio**2 * (1 + ROUNDING) or scatter <= 0:
            for i in range(values.size):
                values[i] = 1.0 if values[i] > cut else 0.0
            return
        threshold = total / count - ratio * math.sqrt(scatter / (count * (count - ratio**2)))
        cut, previous = max(cut, threshold * (1 - ROUNDING)), count
    for i in range(values.size):
        values[i] = values[i] - threshold if values[i] > cut else 0.0


def project_arrays(rows: Array, sparseness: float) -> None:
    """The same as array code, on all rows of a non-negative factor at once."""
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
