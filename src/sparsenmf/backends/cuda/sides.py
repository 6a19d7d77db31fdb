"""The data on the GPU, as seen from its samples or from its features.

Factors come as rows here. ``codes`` has one for each column of a side, and ``rows`` one for each
of its rows, so one formula serves both factors.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, contiguous, to_gpu
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.objectives.weights import Weights

TILE_CELLS = 2**24  # the size of a temporary
LEAST_DENSE_COLUMNS = 512  # fewer would idle the card, and reread the other factor too often


class Tile(NamedTuple):
    """Some columns, each as a row of cells. Sparse ones list the ``places`` of their cells."""

    columns: Any
    values: Array
    weights: Array | None
    places: Array | None

    def panel(self, rows: Array) -> Array:
        """The other factor at the cells: one matrix for all columns, or one for each."""
        return rows if self.places is None else rows[self.places]


def model_of(panel: Array, codes: Array) -> Array:
    return codes @ panel.T if panel.ndim == 2 else (panel @ codes[:, :, None])[:, :, 0]


def projected(cells: Array, panel: Array) -> Array:
    """For each column, the sum of cell x row."""
    return cells @ panel if panel.ndim == 2 else (cells[:, None, :] @ panel)[:, 0]


class Side:
    """The columns of a dense matrix on either device, or of a sparse one on the host."""

    def __init__(self, data: Matrix, weights: Weights | None = None) -> None:
        self.count, self.is_sparse = data.shape[1], is_sparse(data)
        self.is_weighted = weights is not None
        # What a cell counts for if no tile lists it.
        self.elsewhere = (weights.elsewhere if weights else 1.0) if self.is_sparse else 0.0
        if self.is_sparse:
            self._groups = list(_by_length(data, weights))
        else:
            cells = weights and contiguous(to_gpu(weights.cells).T)
            self._groups = [Tile(None, contiguous(to_gpu(data).T), cells, None)]

    def tiles(self, rank: int, own_grams: bool = False) -> Iterator[Tile]:
        """With ``own_grams``, there is room for a panel and a Gram matrix for each column."""
        for group in self._groups:
            (count, length), (columns, *arrays) = group.values.shape, group
            size = max(TILE_CELLS // max(length, rank), LEAST_DENSE_COLUMNS)
            if own_grams or self.is_sparse:
                size = max(TILE_CELLS // (max(length, rank) * rank), 1)
            for first in range(0, count, size):
                part = slice(first, first + size)
                cut = (None if array is None else array[part] for array in arrays)
                yield Tile(part if columns is None else columns[part], *cut)

    def product(self, rows: Array) -> Array:
        """data' rows, in the type of ``rows``."""
        found = np.zeros_like(rows, shape=(self.count, rows.shape[1]), order="C")
        for tile in self.tiles(rows.shape[1]):
            found[tile.columns] = projected(tile.values, tile.panel(rows))
        return found


def _by_length(data: Matrix, weights: Weights | None) -> Iterator[Tile]:
    """Columns of like length, padded with cells that act as unstored ones do.

    cuSPARSE adds in an order that varies, and a seed must repeat its result.
    """
    lengths = np.diff(data.indptr)
    classes = np.ceil(np.log2(np.maximum(lengths, 1)))
    values, places = (np.pad(array, (0, 1)) for array in (data.data, data.indices))
    counts = weights and np.append(weights.cells.data, np.float32(weights.elsewhere))
    for each in np.unique(classes):
        columns = np.flatnonzero(classes == each)
        steps = np.arange(lengths[columns].max(initial=1), dtype=np.int32)
        cells = np.where(steps < lengths[columns, None], data.indptr[columns, None] + steps, -1)
        padded = (
            None if array is None else to_gpu(array[cells]) for array in (values, counts, places)
        )
        yield Tile(to_gpu(columns), *padded)
