"""Check matrices on their way in, and bring them into float32's comfortable range."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.errors import InputError

_COMFORTABLE = (2.0**-10, 2.0**16)
_STORABLE = (1e-30, 1e30)
MAX_FACTOR_CELLS = 500_000_000
MAX_CELLS, MAX_NONZEROS = 500_000_000, 250_000_000  # of a file that is read into memory


def checked_matrix(matrix: Any, what: str) -> tuple[np.ndarray, float]:
    """A finite, non-negative, dense 2-D array, and its peak."""
    array = checked_array(matrix, what)
    return array, checked_peak(array, what)


def checked_array(matrix: Any, what: str) -> np.ndarray:
    """A dense 2-D array of real numbers."""
    matrix = to_host(matrix)
    try:
        array = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    except ValueError as error:
        raise InputError(f"The {what} is not a matrix: give rows of equal length.") from error
    checked_form(array, what)
    return array


def checked_form(matrix: Matrix, what: str) -> None:
    if matrix.ndim != 2 or not all(matrix.shape):
        raise InputError(f"The {what} must be a matrix with cells in it, not shape {matrix.shape}.")
    if matrix.dtype.kind not in "biuf":
        raise InputError(
            f"The {what} must hold real numbers, not {matrix.dtype}. Convert it first."
        )


def checked_peak(matrix: Matrix, what: str) -> float:
    """The largest value, once all are known to be finite and non-negative."""
    values = matrix.data if is_sparse(matrix) else matrix
    lowest, peak = float(values.min(initial=0)), float(values.max(initial=0))
    if not (math.isfinite(lowest) and math.isfinite(peak)):
        fix = "Fill or remove them"
        if what == "data" and math.isnan(peak):
            fix += ", or leave NaN out of the fit with missing='ignore'"
        raise _bad_cell(matrix, ~np.isfinite(values), what, "non-finite", fix)
    if lowest < 0:
        raise _bad_cell(matrix, values < 0, what, "negative", "Shift or clip them to zero or more")
    if peak and not _STORABLE[0] <= peak <= _STORABLE[1]:
        raise InputError(
            f"The {what} peaks at {peak:g}, and float32 factors hold {_STORABLE[0]:g} to "
            f"{_STORABLE[1]:g}. Rescale it."
        )
    return peak


def _bad_cell(matrix: Matrix, bad: np.ndarray, what: str, fault: str, fix: str) -> InputError:
    if is_sparse(matrix):
        row, column = (axis[bad.argmax()] for axis in matrix.tocoo().coords)
    else:
        row, column = np.unravel_index(bad.argmax(), bad.shape)
    return InputError(
        f"The {what} has {fault} values ({bad.sum()} in all; the first is {matrix[row, column]} "
        f"at index [{row}, {column}]). {fix}."
    )


def checked_count(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def checked_rank(rank: Any, shape: tuple[int, ...], is_fixed: bool = False) -> int:
    """More atoms than features is allowed, since sparse methods use such dictionaries."""
    if checked_count(rank, "The rank", 1) > max(shape) and not is_fixed:
        raise InputError(
            f"Rank {rank} is impossible for {shape[0]} features and {shape[1]} samples. "
            f"Choose a rank from 1 to {max(shape)}."
        )
    if sum(shape) * int(rank) > MAX_FACTOR_CELLS:
        raise InputError(
            f"At rank {rank}, the factors of {shape[0]:,} features and {shape[1]:,} samples would "
            f"pass the limit of {MAX_FACTOR_CELLS:,} cells. Choose a rank of at most "
            f"{MAX_FACTOR_CELLS // sum(shape)}."
        )
    return int(rank)


def working_unit(peak: float) -> float:
    """1 for ordinary data; else a power of two, which divides out with no rounding."""
    if peak == 0 or _COMFORTABLE[0] <= peak <= _COMFORTABLE[1]:
        return 1.0
    return 2.0 ** math.ceil(math.log2(peak))


def in_units(array: np.ndarray, unit: float, order: Any) -> np.ndarray:
    """A float32 copy of ``array / unit``, with no temporary."""
    copy = np.empty(array.shape, np.float32, order=order)
    return np.divide(array, unit, out=copy, dtype=np.result_type(array, np.float32))
