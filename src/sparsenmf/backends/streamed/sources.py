"""Matrices that are read a block of samples at a time. This imports none of their libraries."""

import math
import mmap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.errors import InputError

DENSE_BYTES, SPARSE_BYTES = 4, 8  # of a stored cell in memory
_LONGEST_CHUNK = 8  # blocks; the samples of a longer chunk are read in parts
_MAPPED_BYTES = 2**25  # of a memory map, at one time
_SCANNED_CELLS = 2**22
_PAGE = mmap.PAGESIZE


class Source(ABC):
    """``shape`` and blocks are features x samples, even if the samples are stored ``by_rows``."""

    is_sparse = is_in_dask = False

    def __init__(self, stored_shape: Sequence[int], dtype: Any, by_rows: bool) -> None:
        self.by_rows, self.dtype, self.ndim = by_rows, np.dtype(dtype), len(stored_shape)
        self.shape = tuple(map(int, stored_shape))[:: -1 if by_rows else 1]

    @property
    def cell_bytes(self) -> int:
        return SPARSE_BYTES if self.is_sparse else DENSE_BYTES

    def has_more_than(self, cells: float) -> bool:
        """Stored cells."""
        return math.prod(self.shape) > cells

    @abstractmethod
    def edges(self, cells: int) -> list[int]:
        """Where blocks of about so many stored cells begin, and where the last one ends."""

    @abstractmethod
    def read(self, samples: slice) -> Matrix: ...

    def whole(self) -> Matrix:
        return self.read(slice(0, self.shape[1]))

    def slowness(self, edges: list[int]) -> str | None:
        """Why reading these blocks is slow, and the fix."""
        return None

    def bad_cell(self, feature: int, sample: int, value: float) -> InputError:
        row, column = (sample, feature) if self.by_rows else (feature, sample)
        fault, fix = "non-finite", "Fill or remove them"
        if math.isfinite(value):
            fault, fix = "negative", "Shift or clip them to zero or more"
        return InputError(
            f"The data has {fault} values (one is {value} at index [{row}, {column}]). {fix}."
        )


class Sliced(Source):
    """A dense array of HDF5 or Zarr."""

    def __init__(self, array: Any, by_rows: bool) -> None:
        super().__init__(array.shape, array.dtype, by_rows)
        self._array = array

    @property
    def _chunk(self) -> int:
        chunks = getattr(self._array, "chunks", None)
        return min(chunks[not self.by_rows], self.shape[1]) if chunks else 1

    def edges(self, cells: int) -> list[int]:
        size, chunk, samples = max(cells // self.shape[0], 1), self._chunk, self.shape[1]
        if chunk <= _LONGEST_CHUNK * size:
            return [*range(0, samples, max(size // chunk, 1) * chunk), samples]
        part = math.ceil(chunk / math.ceil(chunk / (_LONGEST_CHUNK * size)))
        chunks = pairwise([*range(0, samples, chunk), samples])
        return [*(edge for first, end in chunks for edge in range(first, end, part)), samples]

    def read(self, samples: slice) -> Matrix:
        return self._array[samples].T if self.by_rows else self._array[:, samples]

    def slowness(self, edges: list[int]) -> str | None:
        if (reads := math.ceil(self._chunk / edges[1])) == 1:
            return None
        better = (self.shape[0], max(edges[1] // _LONGEST_CHUNK, 1))[:: -1 if self.by_rows else 1]
        return (
            f"Each chunk of the data spans {self._chunk:,} samples, so a pass reads it {reads:,} "
            f"times. Store it in chunks of fewer samples, such as chunks={better}."
        )


class Mapped(Sliced):
    """A memory map. Pages that were read are handed back, or they would count as our memory."""

    def __init__(self, array: np.memmap, by_rows: bool) -> None:
        super().__init__(np.asarray(array), by_rows)
        base: Any = array
        while isinstance(base, np.ndarray):
            base = base.base
        # A copy-on-write map would lose the changes that only its pages hold.
        self._map = base if array.mode != "c" else None

    def read(self, samples: slice) -> Matrix:
        view = super().read(samples)
        block = np.empty_like(view)
        is_by_sample = abs(view.strides[1]) > abs(view.strides[0])
        lines, copies = (view.T, block.T) if is_by_sample else (view, block)
        count = max(_MAPPED_BYTES // max(abs(lines.strides[0]), 1), 1)
        for first in range(0, len(lines), count):
            copies[first : first + count] = lines[first : first + count]
            self._release(lines[first : first + count])
        return block

    def whole(self) -> Matrix:
        return super().read(slice(None))

    def _release(self, part: np.ndarray) -> None:
        if self._map is not None:
            origin = np.frombuffer(self._map, np.uint8).ctypes.data
            low, high = (bound - origin for bound in np.lib.array_utils.byte_bounds(part))
            low = max(low - _MAPPED_BYTES, 0) // _PAGE * _PAGE  # the kernel maps pages in runs
            self._map.madvise(mmap.MADV_DONTNEED, low, high + _MAPPED_BYTES // 8 - low)

    def slowness(self, edges: list[int]) -> str | None:
        between_features, between_samples = np.abs(super().read(slice(0, 2)).strides)
        if between_samples > between_features or edges[1] * between_samples >= _PAGE // 4:
            return None
        return (
            "The file holds one feature after another, so a block of samples is "
            f"{self.shape[0]:,} short reads. Store one sample after another: as rows, or as "
            "columns in Fortran order."
        )


class Compressed(Source):
    """Sparse rows or columns, from a group of HDF5 or Zarr with data, indices and indptr."""

    is_sparse = True

    def __init__(self, group: Any, shape: Sequence[int], is_csr: bool, by_rows: bool) -> None:
        self._values, self._indices = group["data"], group["indices"]
        super().__init__(shape, self._values.dtype, by_rows)
        self._starts, self._is_by_sample = group["indptr"][:].astype(np.int64), is_csr == by_rows

    def has_more_than(self, cells: float) -> bool:
        return self._starts[-1] > cells

    def edges(self, cells: int) -> list[int]:
        samples, starts = self.shape[1], self._starts
        is_whole = len(starts) == self.shape[self._is_by_sample] + 1
        if not is_whole or (np.diff(starts) < 0).any() or starts[-1] > self._values.shape[0]:
            raise InputError("The data is a damaged sparse matrix: its indptr does not fit it.")
        if not self._is_by_sample:
            count = min(math.ceil(self._starts[-1] / (cells * _LONGEST_CHUNK)) or 1, samples)
            return np.linspace(0, samples, count + 1).astype(int).tolist()
        chunk = (getattr(self._values, "chunks", None) or [1])[0]
        return _runs(self._starts, max(cells, min(chunk, _LONGEST_CHUNK * cells)))

    def read(self, samples: slice) -> Matrix:
        import scipy.sparse

        if self._is_by_sample:
            return self._lines(samples, self.shape[0])
        runs = (slice(*run) for run in pairwise(_runs(self._starts, _SCANNED_CELLS)))
        return scipy.sparse.hstack([self._lines(run, self.shape[1])[samples] for run in runs]).T

    def _lines(self, lines: slice, length: int) -> Matrix:
        """Stored rows or columns, as columns."""
        import scipy.sparse

        starts = self._starts[lines.start : lines.stop + 1]
        cells = slice(starts[0], starts[-1])
        arrays = self._values[cells], self._indices[cells], starts - starts[0]
        try:
            part = scipy.sparse.csc_array(arrays, shape=(length, lines.stop - lines.start))
            part.check_format()  # SciPy would follow a damaged index out of the array
        except ValueError as error:
            raise InputError(f"The data is a damaged sparse matrix: {error}.") from error
        return part

    def slowness(self, edges: list[int]) -> str | None:
        if self._is_by_sample or len(edges) <= 2:
            return None
        return (
            f"The sparse data is stored feature by feature, so a pass reads all of it "
            f"{len(edges) - 1:,} times. Store it as {'CSR' if self.by_rows else 'CSC'}."
        )


def _runs(starts: np.ndarray, cells: int) -> list[int]:
    """The edges of runs of lines with about so many cells. A line itself counts as one."""
    ends = starts + np.arange(len(starts))
    marks = np.searchsorted(ends, np.arange(0, ends[-1], cells))
    return np.unique([0, *marks, len(starts) - 1]).tolist()
