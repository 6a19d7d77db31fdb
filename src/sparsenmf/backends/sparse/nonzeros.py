"""Kernels that visit only the stored cells of a matrix in compressed columns.

They take a factor as *rows*: one for each feature or sample, padded with zeros to whole vectors,
so that a stored cell costs one contiguous read.
"""

from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import CACHE_LINE, ROW_PADDING, aligned, for_blocks, scratch
from sparsenmf.backends.cpu.jit import ZERO, kernel
from sparsenmf.backends.cpu.tiles import prefetch
from sparsenmf.backends.cpu.vectors import WIDTH, add_product, add_up, load, spread, store
from sparsenmf.backends.matrices import frozen

COLUMN_BLOCK = 1024
_AHEAD = np.uintp(16)  # how many stored cells ahead to prefetch
_TILE = 64


def row_width(rank: int) -> int:
    return -(-rank // WIDTH) * WIDTH


def as_rows(factor: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The rows of a C-contiguous factor, rank x length. ``out`` is an earlier result to reuse."""
    if out is None:
        out = aligned((factor.shape[1], row_width(len(factor))))
        out[:, len(factor) :] = 0
    _to_rows(factor, out)
    return out


def transposed(data: Any) -> Any:
    """The transpose, again in compressed columns."""
    return frozen(data.T.tocsc())


def stored_range(data: Any, block: slice) -> slice:
    """Where a block of columns lies among the stored cells."""
    return slice(data.indptr[block.start], data.indptr[block.stop])


def sum_rows(data: Any, block: slice, amounts: np.ndarray, rows: np.ndarray, name: str) -> Any:
    """For each column of a block, the sum of amount x row over its stored cells."""
    sums = scratch(name, (block.stop - block.start, rows.shape[1]))
    amounts = amounts.view()
    amounts.flags.writeable = False  # one type, so one compilation
    _sum_rows(data.indptr[block.start : block.stop + 1], data.indices, amounts, rows, sums)
    return sums


def fill_model(data: Any, block: slice, rows: np.ndarray, codes: np.ndarray, out: Any) -> None:
    """The model at a block's stored cells. ``codes`` has a row for each of the block's columns."""
    _fill_model(data.indptr[block.start : block.stop + 1], data.indices, rows, codes, out)


def product(factor: np.ndarray, data: Any) -> np.ndarray:
    """``factor @ data``."""
    rows, out = as_rows(factor), np.empty((len(factor), data.shape[1]), np.float32)

    def work(block: slice) -> None:
        sums = sum_rows(data, block, data.data[stored_range(data, block)], rows, "sums")
        from_rows(sums, out, block.start)

    for_blocks(work, data.shape[1], COLUMN_BLOCK)
    return out


@kernel
def _to_rows(factor: np.ndarray, rows: np.ndarray) -> None:
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        for k in range(len(factor)):
            values = factor[k, first:]
            for n in range(len(tile)):
                tile[n, k] = values[n]


@kernel
def from_rows(rows: np.ndarray, factor: np.ndarray, offset: int) -> None:
    """Write rows into a factor's columns from ``offset`` on."""
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        for k in range(len(factor)):
            values = factor[k, offset + first :]
            for n in range(len(tile)):
                values[n] = tile[n, k]


@kernel
def _sum_rows(
    starts: np.ndarray, indices: np.ndarray, amounts: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    width, address = rows.shape[1], np.intp(rows.ctypes.data)
    indices, last = indices[starts[0] :], np.uintp(amounts.size - 1)
    for n in range(len(out)):
        first, end = np.uintp(starts[n] - starts[0]), np.uintp(starts[n + 1] - starts[0])
        for k in range(0, width, 2 * WIDTH):
            second = min(k + WIDTH, width - WIDTH)
            low = high = spread(ZERO)
            for cell in range(first, end):
                later = address + 4 * width * indices[np.minimum(cell + _AHEAD, last)]
                prefetch(later + 4 * k)
                prefetch(later + 4 * second)
                amount, row = spread(amounts[cell]), width * indices[cell]
                low = add_product(low, amount, load(rows, row + k))
                high = add_product(high, amount, load(rows, row + second))
            store(out, n * width + k, low)
            store(out, n * width + second, high)


@kernel
def _fill_model(
    starts: np.ndarray, indices: np.ndarray, rows: np.ndarray, codes: np.ndarray, out: np.ndarray
) -> None:
    width, address = rows.shape[1], np.intp(rows.ctypes.data)
    indices, last = indices[starts[0] :], np.uintp(out.size - 1)
    out[:] = 0
    for n in range(len(codes)):
        first, end = np.uintp(starts[n] - starts[0]), np.uintp(starts[n + 1] - starts[0])
        for k in range(0, width, 2 * WIDTH):
            second = min(k + WIDTH, width - WIDTH)
            low = load(codes, n * width + k)
            high = load(codes, n * width + second) if second > k else spread(ZERO)
            for cell in range(first, end):
                later = address + 4 * width * indices[np.minimum(cell + _AHEAD, last)]
                prefetch(later + 4 * k)
                prefetch(later + 4 * second)
                row = width * indices[cell]
                total = add_product(spread(ZERO), low, load(rows, row + k))
                out[cell] += add_up(add_product(total, high, load(rows, row + second)))


@kernel
def panel_of(indices: np.ndarray, rows: np.ndarray, rank: int, spare: int) -> np.ndarray:
    """These rows of a factor as rank x cells, with at least ``spare`` columns of zeros after."""
    panel = np.zeros((rank, -(-(indices.size + spare) // ROW_PADDING) * ROW_PADDING), np.float32)
    for cell in range(indices.size):
        later = indices[min(cell + int(_AHEAD), indices.size - 1)]
        for line in range(0, rows.strides[0], CACHE_LINE):
            prefetch(np.intp(rows.ctypes.data) + later * rows.strides[0] + line)
        row = np.uintp(indices[cell])
        for k in range(rank):
            panel[k, cell] = rows[row, k]
    return panel


@kernel
def condensed(
    indices: np.ndarray, values: np.ndarray, rows: np.ndarray, sums: np.ndarray, is_hellinger: bool
) -> tuple[np.ndarray, np.ndarray]:
    """One sparse sample as a short dense one: its levels (1 x cells) and its atoms.

    Under KL and Hellinger a zero cell costs just its model value, so all the zeros merge into one
    cell, which holds the rest of each atom's sum. Dense kernels then give the right results.
    """
    atoms = panel_of(indices, rows, sums.size, 1)
    levels = np.zeros((1, atoms.shape[1]), np.float32)
    for cell in range(values.size):
        levels[0, cell] = np.sqrt(values[cell]) if is_hellinger else values[cell]
    for k in range(sums.size):
        seen = ZERO
        for cell in range(atoms.shape[1]):
            seen += atoms[k, cell]
        atoms[k, values.size] = max(sums[k] - seen, ZERO)
    return levels, atoms
