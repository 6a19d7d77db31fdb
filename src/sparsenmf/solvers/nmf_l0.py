"""Euclidean NMF with at most L atoms a sample, by non-negative matching pursuit (NMF-l0).

After Peharz, Stark and Pernkopf.
"""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.cpu.blocks import for_blocks, scratch, sum_blocks
from sparsenmf.backends.cpu.host import CELL_BLOCK, HostBackend
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled, dot
from sparsenmf.loops import divergence
from sparsenmf.loops.options import Count
from sparsenmf.loops.pursuit import pursue
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.loops.sparse_codes import SparseCodes, add_atoms, match_atoms
from sparsenmf.objectives.maths import TINY, ZERO

COST = "euclidean"
REGULARISED = True
PAPER = divergence.PAPER
SPARSE = "blocks"

_UPDATE_BLOCK = 2048
_NEGLIGIBLE = 1e-18


def solve(
    backend: HostBackend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    max_atoms: Count = 5,
    updates: Count = 10,
) -> Iterator[float]:
    atoms, codes = dictionary.T, SparseCodes(activations, max_atoms)
    normalize_atoms(dictionary, activations, order=2)

    def cost(block: slice) -> tuple[float]:
        return (_cost(backend.samples(block), atoms, codes.chosen[block], codes.values[block]),)

    for _ in range(iterations):
        _code(backend, atoms, codes)
        for _ in range(updates):
            _update(backend, atoms, codes)
        (total,) = sum_blocks(cost, backend.shape[1], backend.block_size(_UPDATE_BLOCK))
        codes.store(activations)
        normalize_atoms(dictionary, activations, order=2)
        yield total


def encode(
    backend: HostBackend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    max_atoms: int,
    **_learning: int,
) -> None:
    lengths = np.linalg.norm(dictionary, axis=0)
    codes = SparseCodes(activations, max_atoms)
    _code(backend, (dictionary / lengths).T, codes)
    codes.store(activations)
    activations /= lengths[:, None]


def _code(backend: HostBackend, atoms: np.ndarray, codes: SparseCodes) -> None:
    """Choose each sample's atoms afresh. Atoms must have unit length."""
    gram = atoms @ atoms.T

    def code_block(block: slice) -> None:
        scores = scratch("scores", (block.stop - block.start, len(atoms)))
        np.matmul(backend.samples(block), atoms.T, out=scores)
        pursue(gram, scores, codes.chosen[block], codes.values[block])

    for_blocks(code_block, backend.shape[1], backend.block_size(CELL_BLOCK))


def _update(backend: HostBackend, atoms: np.ndarray, codes: SparseCodes) -> None:
    """One multiplicative update of X and then of A. An atom that no sample uses is kept."""
    gram = atoms @ atoms.T

    def work(block: slice) -> tuple[np.ndarray, np.ndarray]:
        samples = backend.samples(block)
        return _update_codes(samples, atoms, gram, codes.chosen[block], codes.values[block])

    cross, usage = sum_blocks(work, backend.shape[1], backend.block_size(_UPDATE_BLOCK))
    denominator = usage @ atoms
    atoms *= np.divide(cross, denominator, out=np.ones_like(atoms), where=denominator > 1e-24)
    atoms[atoms < _NEGLIGIBLE] = 0


@kernel
def _update_codes(
    samples: np.ndarray, atoms: np.ndarray, gram: np.ndarray, chosen: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """X <- X A'S / A'AX on the active entries; returns XS' and XX'."""
    cross, usage = np.zeros(atoms.shape, np.float32), np.zeros(gram.shape, np.float32)
    places = chosen.shape[1]
    fitted, matches = np.empty(places, np.float32), np.empty(places, np.float32)
    for n in range(len(samples)):
        sample = samples[n]
        match_atoms(matches, atoms, chosen[n], sample)
        for i in range(places):
            fitted[i] = ZERO
            for j in range(places):
                fitted[i] += gram[chosen[n, i], chosen[n, j]] * values[n, j]
        for i in range(places):
            if values[n, i] > 0:
                values[n, i] *= matches[i] / max(fitted[i], TINY)
                add_scaled(cross[chosen[n, i]], values[n, i], sample)
        for i in range(places):
            for j in range(places):
                usage[chosen[n, i], chosen[n, j]] += values[n, i] * values[n, j]
    return cross, usage


@kernel
def _cost(samples: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray) -> float:
    residual, total = np.empty(atoms.shape[1], np.float32), 0.0
    for n in range(len(samples)):
        for m in range(residual.size):
            residual[m] = -samples[n, m]
        add_atoms(residual, atoms, chosen[n], values[n])
        total += dot(residual, residual)
    return total / 2
