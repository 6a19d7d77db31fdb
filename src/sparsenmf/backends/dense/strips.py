"""Newton coordinate descent on the dictionary (equation 16), over active frames only."""

import numpy as np

from sparsenmf.backends.cpu.blocks import CACHE_LINE, ROW_PADDING, map_blocks, padded, scratch
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.newton import newton_step
from sparsenmf.backends.cpu.tiles import prefetch
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ONE, ZERO

_AHEAD = 12  # how many active frames ahead to prefetch


def sweep_strips(
    cost: Cost, floor: np.float32, data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray
) -> float:
    """Equation 16 for each atom in turn. Returns the cost.

    Features are independent, so a strip of them is done at a time and Z is never held whole.
    """
    starts, frames, values = _active_frames(activations)

    def sweep_strip(strip: slice) -> float:
        levels = padded(cost.level(data[strip].T), "strip")
        atoms = padded(dictionary[strip].T, "strip atoms")
        model = scratch("strip model", levels.shape)
        _sweep_strip(levels, model, atoms, starts, frames, values, floor, cost)
        width = strip.stop - strip.start
        dictionary[strip] = atoms[:, :width].T
        return _strip_cost(levels, model, width, floor, cost)

    return sum(map_blocks(sweep_strip, len(data), ROW_PADDING))


@kernel
def _active_frames(activations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X in compressed rows: where each atom's entries start, their frames and their values."""
    rank, count = activations.shape
    total = 0
    for k in range(rank):
        for n in range(count):
            total += activations[k, n] > 0
    starts = np.zeros(rank + 1, np.int64)
    frames, values = np.empty(total + 1, np.uint32), np.empty(total + 1, np.float32)
    filled = 0
    for k in range(rank):
        for n in range(count):
            frames[filled], values[filled] = n, activations[k, n]
            filled += activations[k, n] > 0
        starts[k + 1] = filled
    return starts, frames, values


@kernel
def _sweep_strip(
    levels: np.ndarray,
    model: np.ndarray,
    atoms: np.ndarray,
    starts: np.ndarray,
    frames: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
    cost: Cost,
) -> None:
    width = atoms.shape[1]
    gradient, curvature = np.empty(width, np.float32), np.empty(width, np.float32)
    change = np.empty(width, np.float32)
    model[:] = floor
    for k in range(len(atoms)):
        _spread(model, atoms[k], frames, values, starts[k], starts[k + 1])
    for k in range(len(atoms)):
        gradient[:], curvature[:] = 0, 0
        for entry in range(starts[k], starts[k + 1]):
            _fetch_ahead(levels, frames, entry)
            _fetch_ahead(model, frames, entry)
            n, x = frames[entry], values[entry]
            for m in range(width):
                r, h = cost.newton_terms(levels[n, m], max(model[n, m], floor))
                gradient[m] += x * (ONE - r)
                # The abs keeps the compiler from regrouping h, and so fixes its rounding.
                curvature[m] += x * x * abs(h)
        for m in range(width):
            used = gradient[m] != 0
            change[m] = newton_step(atoms[k, m], gradient[m], curvature[m], cost) if used else ZERO
            atoms[k, m] += change[m]
        _spread(model, change, frames, values, starts[k], starts[k + 1])


@kernel
def _spread(
    model: np.ndarray,
    atom: np.ndarray,
    frames: np.ndarray,
    values: np.ndarray,
    first: int,
    end: int,
) -> None:
    """Add an atom, or a change to it, to the frames in which it is active."""
    for entry in range(first, end):
        _fetch_ahead(model, frames, entry)
        n, x = frames[entry], values[entry]
        for m in range(atom.size):
            model[n, m] += x * atom[m]


@kernel
def _fetch_ahead(strip: np.ndarray, frames: np.ndarray, entry: int) -> None:
    """Active frames are scattered, and the strips of a long recording outgrow the cache."""
    frame = np.int64(frames[min(entry + _AHEAD, frames.size - 2)])
    row = np.int64(strip.ctypes.data) + frame * strip.strides[0]
    prefetch(row)
    prefetch(row + CACHE_LINE)  # a row of a strip fills two lines


@kernel
def _strip_cost(
    levels: np.ndarray, model: np.ndarray, width: int, floor: np.float32, cost: Cost
) -> float:
    total = 0.0
    for n in range(len(levels)):
        row = ZERO
        for m in range(width):
            row += cost.level_value(levels[n, m], max(model[n, m], floor))
        total += float(row)
    return total
