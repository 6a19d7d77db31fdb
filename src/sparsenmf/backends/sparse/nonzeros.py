"""Kernels that visit only the stored cells of a matrix in compressed columns.

They take a factor as *rows*: one for each feature or sample, padded with zeros to whole vectors,
so that a stored cell costs one contiguous read.
"""

from typing import NamedTuple

import numpy as np

from sparsenmf.backends.cpu.blocks import scratch
from sparsenmf.backends.cpu.cells import column_sums
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.tiles import prefetch
from sparsenmf.backends.cpu.vectors import WIDTH, add_product, add_up, load, spread, store
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ZERO

COLUMN_BLOCK = 1024
AHEAD = np.uintp(16)  # how many stored cells ahead to prefetch
_TILE = 64


class Stored(NamedTuple):
    """The stored cells of a block of columns. ``starts`` counts from the block's first cell."""

    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    weights: np.ndarray  # empty if there are none


def row_width(rank: int) -> int:
    return -(-rank // WIDTH) * WIDTH


def as_rows(factor: np.ndarray, name: str) -> np.ndarray:
    """The rows of a factor, rank x length, in the named buffer."""
    rows = scratch(name, (factor.shape[1], row_width(len(factor))))
    _to_rows(np.ascontiguousarray(factor), rows)
    return rows


def in_rows(factor: np.ndarray, name: str) -> np.ndarray:
    """The same for a factor, length x rank, which may have that form already."""
    is_ready = factor.flags.c_contiguous and factor.shape[1] % WIDTH == 0
    return factor if is_ready else as_rows(factor.T, name)


def model_sum(rows: np.ndarray, codes: np.ndarray) -> float:
    return float(column_sums(rows)[0] @ column_sums(codes)[0])


@kernel
def _to_rows(factor: np.ndarray, rows: np.ndarray) -> None:
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        if len(factor) < rows.shape[1]:
            for n in range(len(tile)):
                store(tile, (n + 1) * rows.shape[1] - WIDTH, spread(ZERO))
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
def sum_rows(stored: Stored, rows: np.ndarray, out: np.ndarray) -> None:
    """For each column, the sum of value x row over its stored cells."""
    starts, indices, amounts, _ = stored
    width, address, last = rows.shape[1], np.intp(rows.ctypes.data), np.uintp(amounts.size - 1)
    for n in range(len(out)):
        first, end = np.uintp(starts[n]), np.uintp(starts[n + 1])
        for k in range(0, width, 2 * WIDTH):
            second = min(k + WIDTH, width - WIDTH)
            low = high = spread(ZERO)
            for cell in range(first, end):
                later = address + 4 * width * indices[np.minimum(cell + AHEAD, last)]
                prefetch(later + 4 * k)
                prefetch(later + 4 * second)
                amount, row = spread(amounts[cell]), width * indices[cell]
                low = add_product(low, amount, load(rows, row + k))
                high = add_product(high, amount, load(rows, row + second))
            store(out, n * width + k, low)
            store(out, n * width + second, high)


@kernel
def sum_terms(
    cost: Cost,
    floor: np.float32,
    stored: Stored,
    rows: np.ndarray,
    codes: np.ndarray,
    out: np.ndarray,
    model: np.ndarray,
) -> None:
    """Each column's numerators, and the model at its stored cells, with one read of each row.

    ``out`` or ``model`` may be empty.
    """
    # The usual cases get loops of their own, in which a whole row stays in registers.
    is_usual = out.size and not model.size and not stored.weights.size
    if is_usual and rows.shape[1] == WIDTH:
        _sum_terms(cost, floor, stored, rows, codes, out, model, WIDTH, True, False, False)
    elif is_usual and rows.shape[1] == 2 * WIDTH:
        _sum_terms(cost, floor, stored, rows, codes, out, model, 2 * WIDTH, True, False, False)
    else:
        wanted = out.size > 0, model.size > 0, stored.weights.size > 0
        _sum_terms(cost, floor, stored, rows, codes, out, model, rows.shape[1], *wanted)


@kernel
def _sum_terms(
    cost: Cost,
    floor: np.float32,
    stored: Stored,
    rows: np.ndarray,
    codes: np.ndarray,
    out: np.ndarray,
    model: np.ndarray,
    width: int,
    sums: bool,
    keeps_model: bool,
    is_weighted: bool,
) -> None:
    starts, indices, values, weights = stored
    address, last = np.intp(rows.ctypes.data), np.uintp(values.size - 1)
    for n in range(len(codes)):
        at, is_wide = n * width, width > WIDTH
        code, second_code = load(codes, at), load(codes, at + WIDTH * is_wide)
        low = high = spread(ZERO)
        for k in range(2 * WIDTH, width if sums else 0, WIDTH):
            store(out, at + k, low)
        for cell in range(np.uintp(starts[n]), np.uintp(starts[n + 1])):
            later = address + 4 * width * indices[np.minimum(cell + AHEAD, last)]
            row = width * indices[cell]
            prefetch(later)
            entries = second_entries = load(rows, row)
            total = add_product(spread(ZERO), code, entries)
            if is_wide:
                prefetch(later + 4 * WIDTH)
                second_entries = load(rows, row + WIDTH)
                total = add_product(total, second_code, second_entries)
                for k in range(2 * WIDTH, width, WIDTH):
                    prefetch(later + 4 * k)
                    total = add_product(total, load(codes, at + k), load(rows, row + k))
            z = add_up(total)
            if keeps_model:
                model[cell] = z
            if sums:
                above = cost.terms(values[cell], max(z, floor))[0]
                amount = spread(above * weights[cell] if is_weighted else above)
                low = add_product(low, amount, entries)
                high = add_product(high, amount, second_entries)
                for k in range(2 * WIDTH, width, WIDTH):
                    store(out, at + k, add_product(load(out, at + k), amount, load(rows, row + k)))
        if sums:
            store(out, at, low)
            store(out, at + WIDTH * is_wide, high)


@kernel
def overlap(stored: Stored, rows: np.ndarray, codes: np.ndarray) -> float:
    """The sum of value x model, for float64 factors whose rows need no padding."""
    total = 0.0
    for n in range(len(codes)):
        for cell in range(stored.starts[n], stored.starts[n + 1]):
            row, model = rows[stored.indices[cell]], 0.0
            for k in range(row.size):
                model += row[k] * codes[n, k]
            total += stored.values[cell] * model
    return total


@kernel
def gather(cells: np.ndarray, starts: np.ndarray, picks: np.ndarray, out: np.ndarray) -> None:
    """Copy the stored cells of the picked columns."""
    filled = 0
    for column in picks:
        source, target = cells[starts[column] : starts[column + 1]], out[filled:]
        for cell in range(source.size):
            target[cell] = source[cell]
        filled += source.size
