"""Newton coordinate descent for the Hellinger and KL costs (equations 5 and 16).

For either cost, the gradient along an atom a is a'(1 - r) and the Newton step is
-a'(1 - r) / (a^2)'h, with cell weights that depend on the data s and the model z:

    Hellinger   r = sqrt(s / z)   h = r / 2z
    KL          r = s / z         h = r / z

Kernels take ``levels``, which is sqrt(s) for Hellinger and s for KL.
"""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _divergence, hellinger
from sparsenmf.solvers._blocks import for_blocks, map_blocks, samples_of, scratch
from sparsenmf.solvers._costs import model_floor
from sparsenmf.solvers._jit import ONE, TINY, ZERO, kernel
from sparsenmf.solvers._scaling import normalize_atoms
from sparsenmf.solvers._vector_math import add_scaled, dot, logarithm

FRAME_BLOCK = 256
LANES = 32  # rows are padded to a multiple of this, so that vector loops have no remainder
_HALF = np.float32(0.5)
# Models are updated by subtraction here, so cells far below this would be rounding noise.
NEWTON_FLOOR = np.float32(1e-6)


def newton_floor(data: np.ndarray) -> np.float32:
    return model_floor(data, NEWTON_FLOOR)


def warm_up(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, iterations: int
) -> None:
    """Multiplicative Hellinger updates, which every Newton and greedy method starts from."""
    for _ in _divergence.alternate(hellinger.DIVERGENCE, data, dictionary, activations, iterations):
        pass
    normalize_atoms(dictionary, activations)


def padded(rows: np.ndarray, name: str) -> np.ndarray:
    """A copy of ``rows`` in the named buffer, padded with zeros."""
    buffer = scratch(name, (len(rows), -(-rows.shape[1] // LANES) * LANES))
    buffer[:, : rows.shape[1]] = rows
    buffer[:, rows.shape[1] :] = 0
    return buffer


def frame_levels(data: np.ndarray, block: slice, is_hellinger: bool) -> np.ndarray:
    levels = padded(samples_of(data, block), "levels")
    return np.sqrt(levels, out=levels) if is_hellinger else levels


def descend(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    iterations: int,
    is_hellinger: bool,
) -> Iterator[float]:
    """Plain coordinate descent: a sweep over X, then one over A."""
    floor = newton_floor(data)
    for _ in range(iterations):
        atoms = padded(dictionary.T, "atoms")

        def sweep_frames(block: slice, atoms: np.ndarray = atoms) -> None:
            codes = np.ascontiguousarray(activations[:, block].T)
            _sweep_frames(
                frame_levels(data, block, is_hellinger), atoms, codes, floor, is_hellinger
            )
            activations[:, block] = codes.T

        for_blocks(sweep_frames, data.shape[1], FRAME_BLOCK)
        yield sweep_dictionary(data, dictionary, activations, floor, is_hellinger)


@kernel
def _sweep_frames(
    levels: np.ndarray, atoms: np.ndarray, codes: np.ndarray, floor: np.float32, is_hellinger: bool
) -> None:
    state, sums = np.empty((3, atoms.shape[1]), np.float32), row_sums(atoms)
    for n in range(len(codes)):
        set_model(state, levels[n], atoms, codes[n], floor, is_hellinger)
        sweep_frame(state, levels[n], atoms, sums, codes[n], floor, is_hellinger)


@kernel
def row_sums(rows: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(rows), np.float32)
    for k in range(len(rows)):
        total = ZERO
        for m in range(rows.shape[1]):
            total += rows[k, m]
        sums[k] = total
    return sums


@kernel
def _cell_weights(level: np.float32, model: np.float32, is_hellinger: bool) -> tuple:
    """r and h."""
    if is_hellinger:
        root = ONE / np.sqrt(model)
        ratio = level * root
        return ratio, _HALF * ratio * root * root
    inverse = ONE / model
    return level * inverse, level * inverse * inverse


@kernel
def _shift_model(
    state: np.ndarray,
    levels: np.ndarray,
    atom: np.ndarray,
    change: np.float32,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    """z += change a, and r and h follow. ``state`` holds the three of them."""
    model, ratios, curvatures = state[0], state[1], state[2]
    for m in range(levels.size):
        cell = max(model[m] + change * atom[m], floor)
        model[m] = cell
        ratios[m], curvatures[m] = _cell_weights(levels[m], cell, is_hellinger)


@kernel
def set_model(
    state: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    code: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    """Compute one frame's z, r and h from its active atoms."""
    model = state[0]
    model[:] = floor
    for k in range(code.size):
        if code[k] > 0:
            add_scaled(model, code[k], atoms[k])
    _shift_model(state, levels, atoms[0], ZERO, floor, is_hellinger)


@kernel
def sweep_frame(
    state: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    code: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    """Equation 5 for each atom in turn. An atom that stays inactive costs one inner product."""
    ratios, curvatures = state[1], state[2]
    for k in range(code.size):
        atom = atoms[k]
        gradient = sums[k] - dot(atom, ratios)
        if code[k] == 0 and gradient >= 0:
            continue
        curvature = ZERO
        for m in range(atom.size):
            curvature += atom[m] * atom[m] * curvatures[m]
        change = _newton_step(code[k], gradient, curvature)
        code[k] += change
        _shift_model(state, levels, atom, change, floor, is_hellinger)


@kernel
def _newton_step(value: np.float32, gradient: np.float32, curvature: np.float32) -> np.float32:
    """The step, cut short where it would cross zero."""
    return -value if gradient >= value * curvature else -gradient / max(curvature, TINY)


def sweep_dictionary(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> float:
    """Equation 16 for each atom in turn, then normalisation. Returns the cost.

    Features are independent, so a strip of them is done at a time and Z is never held whole.
    """
    starts, frames, values = _active_frames(activations)

    def sweep_strip(strip: slice) -> float:
        levels = padded(data[strip].T, "strip")
        if is_hellinger:
            np.sqrt(levels, out=levels)
        atoms = padded(dictionary[strip].T, "strip atoms")
        model = scratch("strip model", levels.shape)
        _sweep_strip(levels, model, atoms, starts, frames, values, floor, is_hellinger)
        width = strip.stop - strip.start
        dictionary[strip] = atoms[:, :width].T
        return _strip_cost(levels, model, width, floor, is_hellinger)

    cost = sum(map_blocks(sweep_strip, len(data), LANES))
    normalize_atoms(dictionary, activations)
    return cost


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
    is_hellinger: bool,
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
            n, x = frames[entry], values[entry]
            for m in range(width):
                r, h = _cell_weights(levels[n, m], max(model[n, m], floor), is_hellinger)
                gradient[m] += x * (ONE - r)
                curvature[m] += x * x * h
        for m in range(width):
            used = gradient[m] != 0
            change[m] = _newton_step(atoms[k, m], gradient[m], curvature[m]) if used else ZERO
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
        n, x = frames[entry], values[entry]
        for m in range(atom.size):
            model[n, m] += x * atom[m]


@kernel
def _strip_cost(
    levels: np.ndarray, model: np.ndarray, width: int, floor: np.float32, is_hellinger: bool
) -> float:
    total = 0.0
    for n in range(len(levels)):
        cost = ZERO
        for m in range(width):
            level, cell = levels[n, m], max(model[n, m], floor)
            if is_hellinger:
                cost += (level - np.sqrt(cell)) * (level - np.sqrt(cell))
            else:
                cost += level * logarithm(level / cell) + (cell - level)
        total += cost
    return total
