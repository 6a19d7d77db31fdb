"""Small jobs on dense and sparse matrices. Importing this loads neither numba nor SciPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.cuda.arrays import on_gpu, sum_of
from sparsenmf.objectives.weights import Weights

RELATIVE_FLOOR = 1e-9  # of the data's mean
LEAST_EXCESS = np.float32(1e-6)  # a sum over all cells less one over some is rounding below this
_BELOW_DATA, _LEAST_FLOOR = 1e-3, 1e-36
_BLOCK_CELLS = 2**16
Matrix = Any  # a NumPy array, or a scipy.sparse.csc_array with sorted, distinct cells


def frozen(data: Any) -> Any:
    """Make a matrix read-only, which also spares the kernels a second compilation."""
    for array in (data.data, data.indices, data.indptr):
        array.flags.writeable = False
    return data


def is_sparse(data: Matrix) -> bool:
    return hasattr(data, "nnz")


def mean_of(data: Matrix) -> float:
    if is_sparse(data):
        return data.data.sum(dtype=np.float64) / data.shape[0] / data.shape[1]
    return np.float64(sum_of(data) / data.size) if on_gpu(data) else data.mean(dtype=np.float64)


def floor_under(data: Matrix, mean: float) -> np.float32:
    """The least value that a model's cell takes before anything is divided by it.

    It is a share of the mean, or less where that would come near a positive cell of the data.
    """
    floor, cells = RELATIVE_FLOOR * (mean or 1), data.data if is_sparse(data) else data
    lines = cells.T if cells.flags.f_contiguous else cells
    if (lowest := float(lines.min()) if lines.size else np.inf) == 0:
        size = max(_BLOCK_CELLS * len(lines) // lines.size, 1)
        blocks = (lines[first : first + size] for first in range(0, len(lines), size))
        # Zeros are set aside by a sum, which is several times faster than a mask.
        lowest = min(float((block + (block == 0) * np.float32(1e30)).min()) for block in blocks)
    return np.float32(min(floor, max(_BELOW_DATA * lowest, _LEAST_FLOOR)))


def stored_blocks(data: Matrix) -> Iterator[slice]:
    """Runs of columns with few enough stored cells that float64 copies of them stay small."""
    marks = np.searchsorted(data.indptr, np.arange(0, data.nnz, _BLOCK_CELLS))
    edges = np.unique([0, *marks, data.shape[1]]).tolist()
    return map(slice, edges, edges[1:])


def dense_weights(weights: Weights, columns: slice) -> np.ndarray:
    if not is_sparse(weights.cells):
        return weights.cells[:, columns]
    stored = weights.cells[:, columns].tocoo()
    dense = np.full(stored.shape, weights.elsewhere, np.float32, order="F")
    dense[stored.coords] = stored.data
    return dense


def stored_model(data: Matrix, dictionary: np.ndarray, activations: np.ndarray) -> np.ndarray:
    """The model at each stored cell of sparse data."""
    left, right = np.ascontiguousarray(dictionary), np.ascontiguousarray(activations.T)
    columns = np.repeat(np.arange(len(right), dtype=np.int32), np.diff(data.indptr))
    model, step = np.empty(data.nnz), max(1, 2**16 // (len(activations) or 1))
    for first in range(0, data.nnz, step):
        part = slice(first, first + step)
        pairs = left.take(data.indices[part], 0), right.take(columns[part], 0)
        model[part] = np.einsum("nk,nk->n", *pairs, dtype=np.float64)
    return model
