"""Move arrays to and from the GPU. Importing this loads neither CuPy nor numba."""

import os
import sys
from typing import Any

import numpy as np

from sparsenmf.errors import InputError

Array = Any  # of NumPy or CuPy. NumPy's functions hand a CuPy array on to CuPy's own.


def is_simulated() -> bool:
    return os.environ.get("NUMBA_ENABLE_CUDASIM", "0") not in ("", "0")


def on_gpu(matrix: Any) -> bool:
    return hasattr(matrix, "get") and type(matrix).__module__.startswith(("cupy", __package__))


def to_gpu(array: Array) -> Array:
    """In the same memory order. An array that is there already is not copied."""
    if is_simulated():
        from sparsenmf.backends.cuda.simulated import SimulatedArray

        return array if on_gpu(array) else SimulatedArray(np.array(array))
    import cupy

    return cupy.asarray(array)


def to_host(matrix: Any) -> Any:
    """CuPy's and Dask's matrices become NumPy's and SciPy's. Anything else passes."""
    if hasattr(type(matrix), "__dask_graph__"):
        return matrix.compute()
    if not on_gpu(matrix):
        return matrix
    return matrix.get() if hasattr(matrix, "nnz") else matrix.get(order="A")


def beside(other: Any, array: Array) -> Array:
    """``array`` on the device that ``other`` is on."""
    if on_gpu(other):
        return to_gpu(array)
    return to_host(array) if on_gpu(array) else array


def contiguous(array: Array) -> Array:
    """``np.ascontiguousarray`` is one of the few that NumPy does not hand on."""
    return array.astype(array.dtype, order="C", copy=False)


def sum_of(array: Array) -> float:
    """Rows are summed in their own type, and their sums in float64."""
    rows = array.T if array.flags.f_contiguous else array
    return float(rows.sum(axis=-1).sum(dtype=np.float64))


def free_bytes() -> float:
    """What the card has left. Raises ``InputError`` if there is none to use."""
    if is_simulated():
        return float("inf")
    try:
        import cupy
        import numba_cuda  # noqa: F401
    except ImportError as error:
        fix = "Run pip install '.[cuda]' in the sparsenmf checkout"
        if sys.platform == "darwin":
            fix = "A Mac has no CUDA. Use a machine with an NVIDIA GPU"
        raise InputError(
            f"The device cuda needs CuPy and numba-cuda ({error}). {fix}, or use the device cpu."
        ) from error
    try:
        return cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes()
    except RuntimeError as error:
        raise InputError(
            f"No NVIDIA GPU can be used here ({error}). Check that nvidia-smi lists one and that "
            "CUDA_VISIBLE_DEVICES does not hide it, or use the device cpu."
        ) from error
