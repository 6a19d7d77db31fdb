"""Plain Newton coordinate descent: a sweep over X, then one over A."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.cpu.blocks import for_blocks, padded
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.matrices import Matrix, is_sparse, model_floor
from sparsenmf.loops.newton import (
    FRAME_BLOCK,
    FRAMES_A_GROUP,
    NEWTON_FLOOR,
    frame_levels,
    sweep_group,
)
from sparsenmf.loops.newton_dictionary import dictionary_sweep


def descend(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    iterations: int,
    is_hellinger: bool,
) -> Iterator[float]:
    floor, sweep_dictionary = model_floor(data, NEWTON_FLOOR), dictionary_sweep(data)

    def sweep_block(block: slice) -> None:
        codes = np.ascontiguousarray(activations[:, block].T)
        levels = frame_levels(data, block, is_hellinger)
        _sweep_frames(levels, atoms, sums, codes, floor, is_hellinger)
        activations[:, block] = codes.T

    for _ in range(iterations):
        if is_sparse(data):
            from sparsenmf.loops.sparse_newton import sweep_columns

            sweep_columns(data, dictionary.T, activations, floor, is_hellinger)
        else:
            atoms, sums = padded(dictionary.T, "atoms"), dictionary.sum(axis=0)
            for_blocks(sweep_block, data.shape[1], FRAME_BLOCK)
        yield sweep_dictionary(dictionary, activations, floor, is_hellinger)


@kernel
def _sweep_frames(
    levels: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    states = np.zeros((FRAMES_A_GROUP, 3, atoms.shape[1]), np.float32)
    for first in range(0, len(codes), FRAMES_A_GROUP):
        group = slice(first, first + FRAMES_A_GROUP)
        sweep_group(states, levels[group], atoms, sums, codes[group], floor, is_hellinger)
