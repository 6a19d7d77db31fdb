"""Check SciPy sparse data and weights, in time and memory that follow their stored cells."""

from typing import Any

import numpy as np
import scipy.sparse

from sparsenmf.backends.matrices import Matrix, frozen
from sparsenmf.core.checks import checked_form, checked_peak, in_units, working_unit
from sparsenmf.errors import InputError
from sparsenmf.objectives.weights import Weights

MAX_STORED = 500_000_000


def sparse_problem(
    data: Any, weights: Any, missing: str
) -> tuple[Matrix, Weights | None, float, float]:
    """The fields of a ``Problem``. Under sparse weights, only their stored cells count."""
    data = _compressed(data, "data")
    values, counts, weight_unit = data.data, None, 1.0
    if weights is not None:
        weights = _compressed(weights, "matrix of weights")
        weight_unit = working_unit(checked_peak(weights, "matrix of weights"))
        values = data[weights.tocoo().coords] if weights.nnz else weights.data
        data, counts = weights, in_units(weights.data, weight_unit, "C")
    if missing == "ignore" and (gaps := np.isnan(values)).any():
        counts = np.where(gaps, 0, 1 if counts is None else counts).astype(np.float32)
    if counts is not None:
        values = np.where(counts > 0, values, 0)
    unit = working_unit(checked_peak(_holding(values, data), "data"))
    if unit != 1 or values.dtype != np.float32:
        values = in_units(values, unit, "C")
    stored = None if counts is None else Weights(_holding(counts, data), float(weights is None))
    return _holding(values, data), stored, unit, weight_unit


def _holding(values: np.ndarray, pattern: Matrix) -> Matrix:
    """Read-only views, so the user's own arrays stay as they are."""
    arrays = (np.ascontiguousarray(a).view() for a in (values, pattern.indices, pattern.indptr))
    return frozen(scipy.sparse.csc_array(tuple(arrays), shape=pattern.shape))


def check_size(matrix: Any, what: str) -> None:
    if max(matrix.nnz, *matrix.shape) > MAX_STORED:
        raise InputError(
            f"The {what} is {matrix.shape[0]:,} x {matrix.shape[1]:,} with {matrix.nnz:,} stored "
            f"cells. The limit for each of the three is {MAX_STORED:,}, so take a part of it."
        )


def _compressed(matrix: Any, what: str) -> Matrix:
    """Compressed columns of floats, with sorted, distinct cells. Repeated cells are added up."""
    checked_form(matrix, what)
    check_size(matrix, what)
    # SciPy's own astype would add repeated cells in place, and in their integer type.
    kind = np.float64 if matrix.dtype.itemsize > 4 else np.float32
    if matrix.format in ("csr", "csc"):
        build = scipy.sparse.csr_array if matrix.format == "csr" else scipy.sparse.csc_array
        arrays = matrix.data.astype(kind, copy=False), matrix.indices, matrix.indptr
        try:
            copy = build(arrays, shape=matrix.shape)
            copy.check_format()  # the kernels trust every index
        except ValueError as error:
            raise InputError(f"The {what} is a damaged sparse matrix: {error}.") from error
    else:
        listed = matrix.tocoo()
        copy = scipy.sparse.coo_array((listed.data.astype(kind), listed.coords), shape=matrix.shape)
    copy = copy.tocsc()
    if not copy.has_canonical_format:
        copy = copy.copy()
        copy.sum_duplicates()
    indices, starts = (array.astype(np.int32, copy=False) for array in (copy.indices, copy.indptr))
    return scipy.sparse.csc_array((copy.data, indices, starts), shape=copy.shape)
