"""Bring SciPy's sparse matrices into the one form that the kernels trust."""

from typing import Any

import numpy as np
import scipy.sparse

from sparsenmf.backends.matrices import Matrix, frozen
from sparsenmf.errors import InputError
from sparsenmf.objectives.weights import Weights

MAX_STORED = 500_000_000


def check_size(matrix: Any, what: str) -> None:
    """It reads no cell, so it can come before any conversion."""
    if max(matrix.nnz, *matrix.shape) > MAX_STORED:
        raise InputError(
            f"The {what} is {' x '.join(f'{side:,}' for side in matrix.shape)} with "
            f"{matrix.nnz:,} stored cells. The limit for each of the three is {MAX_STORED:,}, so "
            "take a part of it."
        )


def compressed(matrix: Any, what: str) -> Matrix:
    """Compressed columns of floats, with sorted, distinct cells.

    Repeated cells are added up, but true stays true.
    """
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
        values = listed.data.astype(kind, copy=False)
        copy = scipy.sparse.coo_array((values, listed.coords), shape=matrix.shape)
    copy = copy.tocsc()
    if not copy.has_canonical_format:
        copy = copy.copy()
        copy.sum_duplicates()
    values = np.minimum(copy.data, 1) if matrix.dtype == bool else copy.data
    indices, starts = (array.astype(np.int32, copy=False) for array in (copy.indices, copy.indptr))
    return scipy.sparse.csc_array((values, indices, starts), shape=copy.shape)


def holding(values: np.ndarray, pattern: Matrix) -> Matrix:
    """These values at the pattern's cells, as read-only views: the user's arrays stay as is."""
    arrays = (np.ascontiguousarray(a).view() for a in (values, pattern.indices, pattern.indptr))
    return frozen(scipy.sparse.csc_array(tuple(arrays), shape=pattern.shape))


def turned(data: Matrix, weights: Weights | None) -> tuple[Matrix, Weights | None]:
    """The transpose, again in compressed columns."""
    cells: Any = weights and weights.cells.T.tocsc().data
    data = frozen(data.T.tocsc())
    return data, weights and weights._replace(cells=holding(cells, data))
