"""Products with a few dozen rows, where OpenBLAS's AVX2 code falls well short of its peak.

Other processors and other shapes go to BLAS, where the tiles gain nothing or are untimed.
"""

import numpy as np
from numba.core.codegen import get_host_cpu_features

from sparsenmf.backends.cpu.blocks import CACHE_LINE, scratch
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.tiles import (
    INNER_COLUMNS,
    INNER_ROWS,
    LANES,
    OUTER_COLUMNS,
    OUTER_ROWS,
    copy_panel_row,
    inner_tile,
    outer_tile,
    prefetch,
)

_FEATURES = set(get_host_cpu_features().split(","))
_TILES_WIN = {"+avx2", "+fma"} <= _FEATURES and "+avx512f" not in _FEATURES
_MAX_ROWS, _MAX_DEPTH = 128, 512  # beyond these the operands leave the cache


def _suits_tiles(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> bool:
    return (
        _TILES_WIN
        and OUTER_ROWS <= len(left) <= _MAX_ROWS
        and left.shape[1] <= _MAX_DEPTH
        and out.shape[1] >= OUTER_COLUMNS
        and left.dtype == right.dtype == out.dtype == np.float32
        and left.flags.c_contiguous
        and right.flags.c_contiguous
        and out.flags.c_contiguous
    )


def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """``out = left @ right``."""
    if out.shape == (len(left), right.shape[1]) and left.shape[1] == len(right):
        if _suits_tiles(left, right, out):
            _by_outer_tiles(left, right, out, scratch("panel", (_MAX_DEPTH, OUTER_COLUMNS)))
            return out
        if len(right) % LANES == 0 and _suits_tiles(left, right.T, out):
            _by_inner_tiles(left, right.T, out)
            return out
    return np.matmul(left, right, out=out)


@kernel
def _by_outer_tiles(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, panel: np.ndarray
) -> None:
    """The last tile on each side overlaps its neighbour, so none reaches past an edge."""
    (rows, depth), columns = left.shape, out.shape[1]
    for first_column in range(0, columns, OUTER_COLUMNS):
        j = min(first_column, columns - OUTER_COLUMNS)
        for k in range(depth):
            source = np.intp(right.ctypes.data) + 4 * (k * columns + j)
            copy_panel_row(source, np.intp(panel.ctypes.data) + 4 * OUTER_COLUMNS * k)
        for first_row in range(0, rows, OUTER_ROWS):
            i = min(first_row, rows - OUTER_ROWS)
            source = np.intp(left.ctypes.data) + 4 * i * depth
            target = np.intp(out.ctypes.data) + 4 * (i * columns + j)
            outer_tile(source, 4 * depth, panel.ctypes.data, target, 4 * columns, depth)


@kernel
def _by_inner_tiles(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """``left @ right.T``. Later rows of ``right`` are fetched while these are worked on."""
    (rows, depth), columns = left.shape, out.shape[1]
    step = 4 * depth
    lines_a_tile = INNER_COLUMNS * step * INNER_ROWS // (CACHE_LINE * rows) + 1
    for first_column in range(0, columns, INNER_COLUMNS):
        j = min(first_column, columns - INNER_COLUMNS)
        samples = np.intp(right.ctypes.data) + j * step
        ahead = samples + 2 * INNER_COLUMNS * step
        for first_row in range(0, rows, INNER_ROWS):
            i = min(first_row, rows - INNER_ROWS)
            for _ in range(lines_a_tile):
                prefetch(ahead)
                ahead += CACHE_LINE
            source = np.intp(left.ctypes.data) + i * step
            target = np.intp(out.ctypes.data) + 4 * (i * columns + j)
            inner_tile(source, samples, step, target, 4 * columns, depth // LANES)
