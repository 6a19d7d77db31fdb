"""Small jobs on dense and sparse matrices. Importing this loads neither numba nor SciPy."""

from typing import Any

import numpy as np

from sparsenmf.backends.cuda.arrays import on_gpu, sum_of
from sparsenmf.objectives.weights import Weights

RELATIVE_FLOOR = 1e-9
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


def model_floor(data: Matrix, relative: float | np.float32 = RELATIVE_FLOOR) -> np.float32:
    """The least value that a model cell takes before anything is divided by it."""
    return np.float32(relative * (mean_of(data) or 1))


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
