"""Multiplicative Hellinger updates that touch only the atoms each frame uses."""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled, dot
from sparsenmf.loops.sparse_codes import (
    ATOMS_A_PASS,
    SparseCodes,
    add_atoms,
    five_atoms,
    five_values,
    used_places,
)
from sparsenmf.objectives.maths import ONE, TINY, ZERO

_LEAST_ENTRY = 1e-17


@kernel
def build_model(
    model: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray, floor: np.float32
) -> None:
    """z = Ax + floor."""
    for m in range(model.size):
        model[m] = floor
    add_atoms(model, atoms, chosen, values)


@kernel
def measure(
    ratios: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
) -> np.float32:
    """Fill ``ratios`` with sqrt(s / z), given ``levels`` = sqrt(s); return the frame's distance."""
    build_model(ratios, atoms, chosen, values, floor)
    distance = ZERO
    for m in range(ratios.size):
        root = ONE / np.sqrt(ratios[m])
        gap = levels[m] - ratios[m] * root
        distance += gap * gap
        ratios[m] = levels[m] * root
    return distance


@kernel
def step_values(
    ratios: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray
) -> None:
    """x <- x (a' sqrt(s / z))^2 for atoms of unit sum."""
    for place in range(values.size):
        match = dot(atoms[chosen[place]], ratios)
        values[place] *= match * match


@kernel
def refit(
    cells: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
    updates: int,
) -> None:
    """``step_values`` several times. Up to five atoms take one pass that stays in registers."""
    if values.size > ATOMS_A_PASS:
        for _ in range(updates):
            measure(cells, levels, atoms, chosen, values, floor)
            step_values(cells, atoms, chosen, values)
        return
    a, b, c, d, e = five_atoms(atoms, chosen, 0, values.size)
    u, v, w, x, y = five_values(values, 0)
    for _ in range(updates):
        on_a = on_b = on_c = on_d = on_e = ZERO
        for m in range(levels.size):
            model = floor + u * a[m] + v * b[m] + w * c[m] + x * d[m] + y * e[m]
            ratio = levels[m] * (ONE / np.sqrt(model))
            on_a += a[m] * ratio
            on_b += b[m] * ratio
            on_c += c[m] * ratio
            on_d += d[m] * ratio
            on_e += e[m] * ratio
        u, v, w = u * on_a * on_a, v * on_b * on_b, w * on_c * on_c
        x, y = x * on_d * on_d, y * on_e * on_e
    fitted = (u, v, w, x, y)
    for place in range(values.size):
        values[place] = fitted[place]


@kernel
def gather_terms(
    levels: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray, floor: np.float32
) -> np.ndarray:
    """These frames' share of X sqrt(S / Z)'."""
    numerator, ratios = np.zeros(atoms.shape, np.float32), np.empty(atoms.shape[1], np.float32)
    for n in range(len(levels)):
        weights = values[n, : used_places(values[n])]
        measure(ratios, levels[n], atoms, chosen[n], weights, floor)
        for place in range(weights.size):
            add_scaled(numerator[chosen[n, place]], weights[place], ratios)
    return numerator


def step_dictionary(dictionary: np.ndarray, codes: SparseCodes, numerator: np.ndarray) -> None:
    """A <- A (sqrt(S / Z) X' / 1 X')^2, then unit sums. An atom that no frame uses is kept."""
    atoms = dictionary.T
    usage = np.bincount(codes.chosen.ravel(), codes.values.ravel(), len(atoms))
    used = usage > TINY
    growth = (numerator[used, : len(dictionary)] / usage[used, None]) ** 2
    atoms[used] = np.maximum(atoms[used] * growth, _LEAST_ENTRY)
    sums = np.where(used, atoms.sum(axis=1), ONE)
    atoms /= sums[:, None]
    codes.values *= sums[codes.chosen]
