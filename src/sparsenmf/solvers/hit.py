"""l0-sparse Hellinger NMF by iterative hard thresholding (HIT-NMF)."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _divergence, _newton, hellinger
from sparsenmf.solvers._blocks import map_blocks
from sparsenmf.solvers._jit import TWO, kernel
from sparsenmf.solvers._newton import row_sums, set_model, sweep_frame
from sparsenmf.solvers._options import Count, CountOrZero, Fraction
from sparsenmf.solvers._vector_math import dot

COST = "hellinger"
PAPER = _divergence.PAPER

_SWEEPS = 2


def solve(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
    delta: Fraction = 0.02,
    keep_best: bool = True,
) -> Iterator[float]:
    """Yields the penalised cost of equation 4, which can rise."""
    _newton.warm_up(data, dictionary, activations, warmup)
    floor = _newton.newton_floor(data)
    for _ in range(iterations):
        penalty = _code(data, dictionary, activations, floor, _SWEEPS, delta, keep_best)
        yield penalty + _newton.sweep_dictionary(data, dictionary, activations, floor, True)


def encode(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: int,
    warmup: int,
    delta: float,
    keep_best: bool,
) -> None:
    hellinger.encode(data, dictionary, activations, iterations=warmup)
    sweeps = _SWEEPS * iterations
    _code(data, dictionary, activations, _newton.NEWTON_FLOOR, sweeps, delta, keep_best)


def _code(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    floor: np.float32,
    sweeps: int,
    delta: float,
    keep_best: bool,
) -> float:
    atoms = _newton.padded(dictionary.T, "atoms")

    def code_block(block: slice) -> float:
        levels = _newton.frame_levels(data, block, is_hellinger=True)
        codes = np.ascontiguousarray(activations[:, block].T)
        penalty = _code_frames(levels, atoms, codes, floor, sweeps, delta, keep_best)
        activations[:, block] = codes.T
        return penalty

    return sum(map_blocks(code_block, data.shape[1], _newton.FRAME_BLOCK))


@kernel
def _code_frames(
    levels: np.ndarray,
    atoms: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    sweeps: int,
    delta: float,
    keep_best: bool,
) -> float:
    """Alternate equations 5 and 12 on each frame; return the l0 term of equation 4."""
    state, sums = np.empty((3, atoms.shape[1]), np.float32), row_sums(atoms)
    total, is_hellinger = 0.0, np.bool_(True)
    for n in range(len(codes)):
        price = delta * dot(levels[n], levels[n])  # lambda of equation 15
        active = 0
        for _ in range(sweeps):
            set_model(state, levels[n], atoms, codes[n], floor, is_hellinger)
            sweep_frame(state, levels[n], atoms, sums, codes[n], floor, is_hellinger)
            active = _threshold(state[1], atoms, sums, codes[n], price, keep_best)
        total += price * active
    return total


@kernel
def _threshold(
    ratios: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    code: np.ndarray,
    price: float,
    keep_best: bool,
) -> int:
    """Equation 12 on all atoms at once; returns how many stay."""
    active, best, best_worth, best_value = 0, -1, 0.0, 0.0
    for k in range(code.size):
        if code[k] > 0:
            worth = code[k] * (TWO * dot(atoms[k], ratios) - sums[k])
            if best < 0 or worth > best_worth:
                best, best_worth, best_value = k, worth, code[k]
            if price < worth:
                active += 1
            else:
                code[k] = 0
    if keep_best and active == 0 and best >= 0:
        code[best], active = best_value, 1
    return active
