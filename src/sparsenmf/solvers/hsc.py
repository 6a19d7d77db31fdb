"""NMF with greedy Hellinger sparse coding (a reconstruction of HSC-NMF).

The paper that defines the method was not available; docs/methods.md lists the choices.
"""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.cpu.blocks import map_blocks, padded, scratch, sum_blocks
from sparsenmf.backends.cpu.host import CELL_BLOCK, HostBackend
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.matrices import RELATIVE_FLOOR
from sparsenmf.loops import divergence
from sparsenmf.loops.divergence import HELLINGER, model_floor, warm_up
from sparsenmf.loops.options import Count, CountOrZero
from sparsenmf.loops.sparse_codes import SparseCodes, best_new_atom
from sparsenmf.loops.sparse_hellinger import (
    build_model,
    gather_terms,
    measure,
    refit,
    step_dictionary,
)

COST = "hellinger"
REGULARISED = True
PAPER = divergence.PAPER
SPARSE = "blocks"


def solve(
    backend: HostBackend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
    max_atoms: Count = 5,
    refits: Count = 5,
) -> Iterator[float]:
    warm_up(backend, dictionary, activations, warmup)
    floor = model_floor(backend)
    codes = SparseCodes(activations, max_atoms)
    for _ in range(iterations):
        step_dictionary(dictionary, codes, _code(backend, dictionary, codes, floor, refits))
        codes.store(activations)
        yield _cost(backend, dictionary, codes, floor)


def encode(
    backend: HostBackend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    max_atoms: int,
    refits: int,
    **_learning: int,
) -> None:
    codes = SparseCodes(activations, max_atoms)
    _code(backend, dictionary, codes, np.float32(RELATIVE_FLOOR), refits)
    codes.store(activations)


def _code(
    backend: HostBackend, dictionary: np.ndarray, codes: SparseCodes, floor: np.float32, refits: int
) -> np.ndarray:
    """Choose each frame's unit-sum atoms afresh; return the numerator of A's update."""
    atoms = padded(dictionary.T, "atoms")
    roots = np.sqrt(atoms)

    def code_block(block: slice) -> tuple[np.ndarray]:
        levels = backend.levels(HELLINGER, block)
        residuals = scratch("residuals", levels.shape)
        scores = scratch("scores", (len(levels), len(atoms)))
        chosen, values = codes.chosen[block], codes.values[block]
        residuals[:], values[:] = levels, 0
        sizes = np.zeros(len(levels), np.int64)
        for _ in range(chosen.shape[1]):
            np.matmul(residuals, roots.T, out=scores)  # sqrt(a)' (sqrt(s) - sqrt(z))
            _grow(levels, residuals, scores, atoms, chosen, values, sizes, floor, refits)
        return (gather_terms(levels, atoms, chosen, values, floor),)

    return sum_blocks(code_block, backend.shape[1], backend.block_size(CELL_BLOCK))[0]


@kernel
def _grow(
    levels: np.ndarray,
    residuals: np.ndarray,
    scores: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    sizes: np.ndarray,
    floor: np.float32,
    refits: int,
) -> None:
    """Add the best atom to each frame, refit the frame's atoms and renew its residual."""
    cells = np.empty(atoms.shape[1], np.float32)
    for n in range(len(levels)):
        size = sizes[n]
        best = best_new_atom(scores[n], chosen[n, :size])
        if best < 0:
            continue
        # The square of its score is the weight at which the atom alone fits the residual best.
        chosen[n, size], values[n, size] = best, scores[n, best] * scores[n, best]
        sizes[n] = size + 1
        weights = values[n, : size + 1]
        refit(cells, levels[n], atoms, chosen[n], weights, floor, refits if size else 0)
        if size + 1 < chosen.shape[1]:
            build_model(cells, atoms, chosen[n], weights, floor)
            for m in range(cells.size):
                residuals[n, m] = levels[n, m] - np.sqrt(cells[m])


def _cost(
    backend: HostBackend, dictionary: np.ndarray, codes: SparseCodes, floor: np.float32
) -> float:
    atoms = padded(dictionary.T, "atoms")

    def work(block: slice) -> float:
        levels = backend.levels(HELLINGER, block)
        return _distance(levels, atoms, codes.chosen[block], codes.values[block], floor)

    return sum(map_blocks(work, backend.shape[1], backend.block_size(CELL_BLOCK)))


@kernel
def _distance(
    levels: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray, floor: np.float32
) -> float:
    ratios, total = np.empty(atoms.shape[1], np.float32), 0.0
    for n in range(len(levels)):
        total += measure(ratios, levels[n], atoms, chosen[n], values[n], floor)
    return total
