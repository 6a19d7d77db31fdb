"""Open a matrix file so that it can be read a block at a time, here or on a worker."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.backends.streamed.sources import Compressed, Mapped, Sliced, Source
from sparsenmf.data import hdf5
from sparsenmf.data.matrices import HDF5_SUFFIXES, bad_cell, located, reading
from sparsenmf.data.matrix import Matrix
from sparsenmf.errors import InputError


class InFile(Source):
    """It pickles as its path, and each process opens that for itself."""

    def __init__(self, path: Path, suffix: str, opener: Callable[[Path], Source]) -> None:
        self._path, self._suffix, self._opener = path, suffix, partial(opener, path.absolute())
        for name in ("shape", "ndim", "dtype", "by_rows", "is_sparse"):
            setattr(self, name, getattr(self._open, name))

    @cached_property
    def _open(self) -> Source:
        return self._opener()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_open"}

    def has_more_than(self, cells: float) -> bool:
        return self._open.has_more_than(cells)

    def edges(self, cells: int) -> list[int]:
        return self._open.edges(cells)

    def slowness(self, edges: list[int]) -> str | None:
        return (reason := self._open.slowness(edges)) and f"{self._path}: {reason}"

    def read(self, samples: slice) -> Any:
        source = self._open  # a worker that lacks the file must not call it damaged
        with reading(self._path, self._suffix):
            return source.read(samples)

    def bad_cell(self, feature: int, sample: int, value: float) -> InputError:
        return bad_cell(self._path, (sample, feature) if self.by_rows else (feature, sample), value)


class LargeFile(NamedTuple):
    matrix: Matrix  # for its names and shape: its values are not in memory
    source: InFile
    kept: np.ndarray | None  # the features to fit, if not all


def open_large(path: Path, samples: str | None, **choices: Any) -> LargeFile | None:
    """None if the file cannot be streamed. ``samples`` and ``choices`` are as for reading it."""
    path, suffix, choice, given_names = located(path, choices)
    if suffix not in (".npy", *HDF5_SUFFIXES):
        return None
    with reading(path, suffix):
        found = _npy(path, samples) if suffix == ".npy" else _chunked(path, suffix, samples, choice)
    if found is None or found.source.dtype.kind not in "biuf" or not all(found.source.shape):
        return None
    return found._replace(matrix=replace(found.matrix, given_names=given_names))


def _npy(path: Path, samples: str | None) -> LargeFile | None:
    values = np.lib.format.open_memmap(path, mode="r")
    is_cube = values.ndim == 3 and samples == "pixels"
    is_stack = values.ndim > 2 and samples == "rows"
    if not (values.ndim == 2 or ((is_cube or is_stack) and values.flags.c_contiguous)):
        return None
    rows = math.prod(values.shape[: 1 + is_cube])
    opener = partial(_mapped, (rows, values.size // (rows or 1)), samples in ("rows", "pixels"))
    return LargeFile(Matrix(values), InFile(path, ".npy", opener), None)


def _mapped(shape: tuple[int, int], by_rows: bool, path: Path) -> Source:
    values: Any = np.lib.format.open_memmap(path, mode="r").reshape(shape)
    return Mapped(values, by_rows)


def _chunked(path: Path, suffix: str, samples: str | None, choice: Any) -> LargeFile | None:
    with hdf5.opened(path) as root:
        stored = hdf5.find_matrix(path, root, choice)
    shape, kept = list(stored.size.shape), stored.features.kept
    if len(shape) != 2 or (kept is not None and samples not in (None, stored.samples)):
        return None
    by_rows = (samples or stored.samples) == "rows"
    opener = partial(_stored, stored.key, stored.layout, stored.size.shape, by_rows)
    if kept is not None:
        shape[by_rows] = len(kept)
    matrix = stored.matrix(np.broadcast_to(np.float32(0), shape))
    return LargeFile(matrix, InFile(path, suffix, opener), kept)


def _stored(key: str, layout: str, shape: tuple[int, ...], by_rows: bool, path: Path) -> Source:
    item = hdf5.item_of(hdf5.root_of(path), key)
    if layout == "dense":
        return Sliced(item, by_rows)
    return Compressed(item, shape, layout == "csr", by_rows)
