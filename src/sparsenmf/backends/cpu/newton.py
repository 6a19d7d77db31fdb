"""Newton coordinate descent on a sample's activations (equation 5 of the piano paper).

The cost gives the cell weights r and h of its slope and curvature: see ``Cost.newton_terms``.
"""

from typing import NamedTuple

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import TINY, ZERO

FRAMES_A_GROUP = 4  # frames that go through the atoms together, so that each atom is fetched once


class NewtonSweep(NamedTuple):
    """A step for ``Backend.visit_samples``: one sweep over the atoms."""

    floor: np.float32

    def run(
        self, cost: Cost, levels: np.ndarray, atoms: np.ndarray, sums: np.ndarray, codes: np.ndarray
    ) -> float:
        states = np.zeros((FRAMES_A_GROUP, 3, atoms.shape[1]), np.float32)
        for first in range(0, len(codes), FRAMES_A_GROUP):
            group = slice(first, first + FRAMES_A_GROUP)
            sweep_group(states, levels[group], atoms, sums, codes[group], self.floor, cost)
        return 0.0


@kernel
def newton_step(
    value: np.float32, gradient: np.float32, curvature: np.float32, cost: Cost
) -> np.float32:
    """The step, cut short where it would cross zero."""
    curvature *= cost.newton_share()
    return -value if gradient >= value * curvature else -gradient / max(curvature, TINY)


@kernel
def _shift_model(
    state: np.ndarray,
    levels: np.ndarray,
    atom: np.ndarray,
    change: np.float32,
    floor: np.float32,
    cost: Cost,
) -> None:
    """z += change a, and r and h follow. ``state`` holds the three of them for one frame."""
    model, ratios, curvatures = state[0], state[1], state[2]
    for m in range(levels.size):
        cell = max(model[m] + change * atom[m], floor)
        model[m] = cell
        ratios[m], curvatures[m] = cost.newton_terms(levels[m], cell)


@kernel
def sweep_group(
    states: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    cost: Cost,
) -> None:
    """Equation 5 for each atom in turn, on one group of frames; ``states`` ends with their z, r
    and h. An atom that stays inactive costs one inner product."""
    for n in range(len(codes)):
        states[n, 0] = floor
        for k in range(len(atoms)):
            if codes[n, k] > 0:
                add_scaled(states[n, 0], codes[n, k], atoms[k])
        _shift_model(states[n], levels[n], atoms[0], ZERO, floor, cost)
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
            change = newton_step(codes[n, k], gradient, curvature, cost)
            codes[n, k] += change
            _shift_model(states[n], levels[n], atom, change, floor, cost)
