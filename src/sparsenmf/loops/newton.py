"""Newton coordinate descent on the activations, for the Hellinger and KL costs (equation 5).

For either cost, the gradient along an atom a is a'(1 - r) and the Newton step is
-a'(1 - r) / c (a^2)'h, with cell weights that depend on the data s and the model z:

    Hellinger   r = sqrt(s / z)   h = r / z   c = 1/2
    KL          r = s / z         h = r / z   c = 1

Kernels take ``levels``, which is sqrt(s) for Hellinger and s for KL.
"""

import numpy as np

from sparsenmf.backends.cpu.blocks import padded, samples_of
from sparsenmf.backends.cpu.jit import ONE, TINY, ZERO, kernel
from sparsenmf.backends.cpu.vector_math import add_scaled

FRAME_BLOCK = 256
FRAMES_A_GROUP = 4  # frames that go through the atoms together, so that each atom is fetched once
# Models are updated by subtraction here, so cells far below this share would be rounding noise.
NEWTON_FLOOR = np.float32(1e-6)
_HALF = np.float32(0.5)


def frame_levels(data: np.ndarray, block: slice, is_hellinger: bool) -> np.ndarray:
    levels = padded(samples_of(data, block), "levels")
    return np.sqrt(levels, out=levels) if is_hellinger else levels


@kernel
def cell_weights(level: np.float32, model: np.float32, is_hellinger: bool) -> tuple:
    """r and h."""
    if is_hellinger:
        root = ONE / np.sqrt(model)
        ratio = level * root
        return ratio, ratio * root * root
    inverse = ONE / model
    return level * inverse, level * inverse * inverse


@kernel
def newton_step(
    value: np.float32, gradient: np.float32, curvature: np.float32, is_hellinger: bool
) -> np.float32:
    """The step, cut short where it would cross zero."""
    curvature *= _HALF if is_hellinger else ONE
    return -value if gradient >= value * curvature else -gradient / max(curvature, TINY)


@kernel
def _shift_model(
    state: np.ndarray,
    levels: np.ndarray,
    atom: np.ndarray,
    change: np.float32,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    """z += change a, and r and h follow. ``state`` holds the three of them for one frame."""
    model, ratios, curvatures = state[0], state[1], state[2]
    for m in range(levels.size):
        cell = max(model[m] + change * atom[m], floor)
        model[m] = cell
        ratios[m], curvatures[m] = cell_weights(levels[m], cell, is_hellinger)


@kernel
def sweep_group(
    states: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    """Equation 5 for each atom in turn, on one group of frames; ``states`` ends with their z, r
    and h. An atom that stays inactive costs one inner product."""
    for n in range(len(codes)):
        states[n, 0] = floor
        for k in range(len(atoms)):
            if codes[n, k] > 0:
                add_scaled(states[n, 0], codes[n, k], atoms[k])
        _shift_model(states[n], levels[n], atoms[0], ZERO, floor, is_hellinger)
    for k in range(len(atoms)):
        atom = atoms[k]
        first = second = third = fourth = ZERO
        for m in range(atom.size):
            first += atom[m] * states[0, 1, m]
            second += atom[m] * states[1, 1, m]
            third += atom[m] * states[2, 1, m]
            fourth += atom[m] * states[3, 1, m]
        matches = (first, second, third, fourth)
        for n in range(len(codes)):
            gradient = sums[k] - matches[n]
            if codes[n, k] == 0 and gradient >= 0:
                continue
            curvature = ZERO
            for m in range(atom.size):
                curvature += atom[m] * atom[m] * states[n, 2, m]
            change = newton_step(codes[n, k], gradient, curvature, is_hellinger)
            codes[n, k] += change
            _shift_model(states[n], levels[n], atom, change, floor, is_hellinger)
