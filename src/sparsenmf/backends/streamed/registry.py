"""Tell data on disk or in Dask from data in memory, by its type alone."""

from importlib import import_module
from typing import Any

import numpy as np

from sparsenmf.backends.streamed.backend import Stream
from sparsenmf.backends.streamed.sources import Compressed, Mapped, Sliced, Source


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def source_of(matrix: Any, by_rows: bool) -> Source | None:
    """None for anything that lies in memory."""
    if isinstance(matrix, np.memmap):
        return Mapped(matrix, by_rows) if matrix.mode else None
    library = library_of(matrix)
    if library == "dask" and hasattr(matrix, "chunks"):
        return _on_dask().Chunked(matrix, by_rows)
    if library == "anndata" and hasattr(matrix, "group"):  # a sparse matrix in a file
        return Compressed(matrix.group, matrix.shape, matrix.format == "csr", by_rows)
    if library in ("h5py", "zarr") and hasattr(matrix, "dtype"):
        return Sliced(matrix, by_rows)
    return None


def stream_over(source: Source, block_cells: int, on_dask: bool = False) -> Stream:
    on_dask = on_dask or source.is_in_dask
    return (_on_dask().DaskStream if on_dask else Stream)(source, block_cells)


def placed_like(data: Any, activations: Any) -> Any:
    """Dask data gets Dask activations, even if it was small enough to be read whole."""
    is_annotated = hasattr(type(data), "isbacked") and not data.isbacked
    if library_of(data.X if is_annotated else data) != "dask":
        return activations
    return import_module("dask.array").asarray(activations)


def _on_dask() -> Any:
    return import_module("sparsenmf.backends.streamed.on_dask")
