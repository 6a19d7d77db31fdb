"""Make each sparse sample a short dense one, so that the dense kernels serve it."""

from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import CACHE_LINE, ROW_PADDING
from sparsenmf.backends.cpu.coordinate_sweeps import sweep_sample
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.tiles import prefetch
from sparsenmf.backends.sparse.nonzeros import AHEAD, Stored
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ZERO


@kernel
def _panel_of(indices: np.ndarray, rows: np.ndarray, rank: int, spare: int) -> np.ndarray:
    """These rows of a factor as rank x cells, with at least ``spare`` columns of zeros after."""
    panel = np.zeros((rank, -(-(indices.size + spare) // ROW_PADDING) * ROW_PADDING), np.float32)
    for cell in range(indices.size):
        later = indices[min(cell + int(AHEAD), indices.size - 1)]
        for line in range(0, rows.strides[0], CACHE_LINE):
            prefetch(np.intp(rows.ctypes.data) + later * rows.strides[0] + line)
        row = np.uintp(indices[cell])
        for k in range(rank):
            panel[k, cell] = rows[row, k]
    return panel


@kernel
def condensed(
    cost: Cost, stored: Stored, n: int, rows: np.ndarray, sums: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sample n's levels (1 x cells) and its atoms.

    Where a zero cell costs just its model's value, all the zeros merge into one cell, which holds
    the rest of each atom's sum.
    """
    cells = slice(stored.starts[n], stored.starts[n + 1])
    values, atoms = stored.values[cells], _panel_of(stored.indices[cells], rows, sums.size, 1)
    levels = np.zeros((1, atoms.shape[1]), np.float32)
    for cell in range(values.size):
        levels[0, cell] = cost.level(values[cell])
    for k in range(sums.size):
        seen = ZERO
        for cell in range(atoms.shape[1]):
            seen += atoms[k, cell]
        atoms[k, values.size] = max(sums[k] - seen, ZERO)
    return levels, atoms


@kernel
def run_condensed(
    step: Any, cost: Cost, stored: Stored, rows: np.ndarray, sums: np.ndarray, codes: np.ndarray
) -> float:
    total = 0.0
    for n in range(len(codes)):
        levels, atoms = condensed(cost, stored, n, rows, sums)
        total += step.run(cost, levels, atoms, sums, codes[n : n + 1])
    return total


@kernel
def sweep_weighted(
    rows: np.ndarray,
    stored: Stored,
    elsewhere: np.float32,
    gram: np.ndarray,
    ridge: np.ndarray,
    linear: np.ndarray,
    codes: np.ndarray,
    sweeps: int,
    held: int,
) -> float:
    total, shared = 0.0, elsewhere * gram + ridge
    for n in range(len(codes)):
        cells = slice(stored.starts[n], stored.starts[n + 1])
        atoms = _panel_of(stored.indices[cells], rows, len(gram), 0)
        sample, weights = stored.values[cells], stored.weights[cells]
        total += sweep_sample(
            atoms, sample, weights, elsewhere, gram, shared, linear[n], codes[n], sweeps, held
        )
    return total
