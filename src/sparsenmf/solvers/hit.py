"""l0-sparse Hellinger NMF by iterative hard thresholding (HIT-NMF)."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.cpu.blocks import map_blocks, padded
from sparsenmf.backends.cpu.jit import TWO, kernel
from sparsenmf.backends.cpu.vector_math import dot
from sparsenmf.backends.cuda.arrays import on_gpu
from sparsenmf.backends.matrices import Matrix, is_sparse, model_floor
from sparsenmf.backends.sparse.nonzeros import as_rows, condensed
from sparsenmf.loops import divergence
from sparsenmf.loops.cell_terms import HELLINGER, warm_up
from sparsenmf.loops.newton import (
    FRAME_BLOCK,
    FRAMES_A_GROUP,
    NEWTON_FLOOR,
    frame_levels,
    sweep_group,
)
from sparsenmf.loops.newton_dictionary import dictionary_sweep
from sparsenmf.loops.options import Count, CountOrZero, Fraction

COST = "hellinger"
PAPER = divergence.PAPER
SPARSE = "native"
CUDA = "dense"

_SWEEPS = 2


def solve(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
    delta: Fraction = 0.02,
    keep_best: bool = True,
) -> Iterator[float]:
    """Yields the penalised cost of equation 4, which can rise."""
    warm_up(data, dictionary, activations, warmup)
    floor, sweep_dictionary = model_floor(data, NEWTON_FLOOR), dictionary_sweep(data)
    for _ in range(iterations):
        penalty = _code(data, dictionary, activations, floor, _SWEEPS, delta, keep_best)
        yield penalty + sweep_dictionary(dictionary, activations, floor, True)


def encode(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: int,
    warmup: int,
    delta: float,
    keep_best: bool,
) -> None:
    divergence.encode(HELLINGER, data, dictionary, activations, warmup)
    sweeps = _SWEEPS * iterations
    _code(data, dictionary, activations, NEWTON_FLOOR, sweeps, delta, keep_best)


def _code(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    floor: np.float32,
    sweeps: int,
    delta: float,
    keep_best: bool,
) -> float:
    if on_gpu(dictionary):
        from sparsenmf.backends.cuda.hit import code_frames

        return code_frames(data, dictionary, activations, floor, sweeps, delta, keep_best)
    atoms = as_rows(dictionary.T) if is_sparse(data) else padded(dictionary.T, "atoms")
    sums, settings = dictionary.sum(axis=0), (floor, sweeps, delta, keep_best)

    def code_block(block: slice) -> float:
        codes = np.ascontiguousarray(activations[:, block].T)
        if is_sparse(data):
            stored = data.indptr[block.start : block.stop + 1], data.indices, data.data
            penalty = _code_sparse_frames(*stored, atoms, sums, codes, settings)
        else:
            levels = frame_levels(data, block, is_hellinger=True)
            penalty = _code_frames(levels, atoms, sums, codes, *settings)
        activations[:, block] = codes.T
        return penalty

    return sum(map_blocks(code_block, data.shape[1], FRAME_BLOCK))


@kernel
def _code_sparse_frames(
    starts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
    settings: tuple,
) -> float:
    total = 0.0
    for n in range(len(codes)):
        cells = slice(starts[n], starts[n + 1])
        levels, atoms = condensed(indices[cells], values[cells], rows, sums, np.bool_(True))
        total += _code_frames(levels, atoms, sums, codes[n : n + 1], *settings)
    return total


@kernel
def _code_frames(
    levels: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    sweeps: int,
    delta: float,
    keep_best: bool,
) -> float:
    """Alternate equations 5 and 12 on each frame; return the l0 term of equation 4."""
    states = np.zeros((FRAMES_A_GROUP, 3, atoms.shape[1]), np.float32)
    total, is_hellinger = 0.0, np.bool_(True)
    for first in range(0, len(codes), FRAMES_A_GROUP):
        group = slice(first, min(first + FRAMES_A_GROUP, len(codes)))
        for sweep in range(sweeps):
            sweep_group(states, levels[group], atoms, sums, codes[group], floor, is_hellinger)
            for n in range(group.start, group.stop):
                price = delta * dot(levels[n], levels[n])  # lambda of equation 15
                active = _threshold(states[n - first, 1], atoms, sums, codes[n], price, keep_best)
                total += price * active if sweep == sweeps - 1 else 0.0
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
