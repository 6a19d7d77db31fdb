"""l0-sparse Hellinger NMF by parallel updates that never raise the penalised cost.

It lowers equation 4 of the piano paper. docs/beyond-monotone.md gives the argument.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import block_size, map_blocks, padded, scratch, sum_blocks
from sparsenmf.backends.cpu.jit import ONE, ZERO, kernel
from sparsenmf.backends.cpu.vector_math import add_scaled, dot
from sparsenmf.backends.cuda.arrays import contiguous, on_gpu
from sparsenmf.backends.matrices import RELATIVE_FLOOR, Matrix, is_sparse, model_floor
from sparsenmf.backends.sparse import nonzeros
from sparsenmf.backends.sparse.nonzeros import condensed
from sparsenmf.loops import divergence
from sparsenmf.loops.cell_terms import HELLINGER, warm_up
from sparsenmf.loops.options import Count, CountOrZero, Fraction
from sparsenmf.loops.sparse_codes import SparseCodes, best_new_atom, used_places
from sparsenmf.loops.sparse_hellinger import (
    ENTRANTS,
    PROPOSAL_CUT,
    REFITS,
    build_model,
    measure,
    root_levels,
    step_dictionary,
    step_values,
)

COST = "hellinger"
DESCENDS = True
SPARSE = "native"
CUDA = "dense"

_WARMUP_STRIDE = 8
_WARMUP_FRAMES_AN_ATOM = 10
_FIRST_ROUNDS = 3
# Exact scores read the model at every cell. On sparse data they are kept while that is cheap.
_EXACT_CELLS, _EXACT_CELLS_A_NONZERO, _EXACT_FEATURES = 2**25, 32, 4096


def solve(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 20,
    warmup: CountOrZero = 80,
    delta: Fraction = 0.02,
    max_atoms: Count = 16,
) -> Iterator[float]:
    """The warm-up runs on a share of the frames, since it has only to give a rough dictionary."""
    rank, count = activations.shape
    stride = int(np.clip(count // (_WARMUP_FRAMES_AN_ATOM * rank), 1, _WARMUP_STRIDE))
    sample = data if stride == 1 else data[:, ::stride]
    if stride > 1 and not is_sparse(data):
        sample = sample.copy(order="F")
    warm_up(sample, dictionary, contiguous(activations[:, ::stride]), warmup)
    codes = _codes(data, dictionary, activations, model_floor(data), delta, max_atoms)
    for _ in range(_FIRST_ROUNDS):
        numerator, _ = codes.step()
    for _ in range(iterations):
        codes.step_dictionary(numerator)
        numerator, cost = codes.step()
        yield cost


def encode(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: int,
    delta: float,
    max_atoms: int,
    **_learning: int,
) -> None:
    floor = np.float32(RELATIVE_FLOOR)
    if not is_sparse(data):
        codes = _codes(data, dictionary, activations, floor, delta, max_atoms)
        for _ in range(_FIRST_ROUNDS + iterations):
            codes.step()
        return
    # Decided by the features alone, so that no encoding depends on its batch.
    listed, exact = SparseCodes(activations, max_atoms), data.shape[0] <= _EXACT_FEATURES
    for _ in range(_FIRST_ROUNDS + iterations):
        _step_sparse_codes(data, dictionary, listed, floor, delta, exact)
    listed.store(activations)


def _codes(data: Matrix, *arguments: Any) -> Any:
    if not on_gpu(data):
        return _Codes(data, *arguments)
    from sparsenmf.backends.cuda.hit import MonotoneCodes

    return MonotoneCodes(data, *arguments)


class _Codes:
    """The two steps on the CPU, where each frame lists its few atoms."""

    def __init__(
        self,
        data: Matrix,
        dictionary: np.ndarray,
        activations: np.ndarray,
        floor: np.float32,
        delta: float,
        max_atoms: int,
    ) -> None:
        self._data, self._dictionary, self._activations = data, dictionary, activations
        self._listed = SparseCodes(activations, max_atoms)
        self._arguments = data, dictionary, self._listed, floor, delta
        if is_sparse(data):
            self._updates = divergence.updates_for(HELLINGER, data, dictionary, activations, floor)

    def step(self) -> tuple[np.ndarray, float]:
        """One step on every frame; returns the numerator of A's next update, and equation 4."""
        data = self._data
        if not is_sparse(data):
            numerator, cost = _step_codes(*self._arguments)
            self._listed.store(self._activations)
            return numerator, cost
        affordable = max(_EXACT_CELLS, _EXACT_CELLS_A_NONZERO * data.nnz)
        cost = _step_sparse_codes(*self._arguments, data.shape[0] * data.shape[1] <= affordable)
        self._listed.store(self._activations)
        return self._updates.dictionary_terms()[0][0], cost

    def step_dictionary(self, numerator: np.ndarray) -> None:
        step_dictionary(self._dictionary, self._listed, numerator)


def _step_codes(
    data: Matrix, dictionary: np.ndarray, codes: SparseCodes, floor: np.float32, delta: float
) -> list:
    atoms = padded(dictionary.T, "atoms")
    roots = np.sqrt(atoms)

    def step_block(block: slice) -> tuple[np.ndarray, float]:
        levels, chosen, values = root_levels(data, block), codes.chosen[block], codes.values[block]
        ratios, residuals = scratch("ratios and residuals", (2, *levels.shape))
        distances = _survey(ratios, residuals, levels, atoms, chosen, values, floor)
        scores = np.matmul(residuals, roots.T, out=scratch("scores", (len(levels), len(atoms))))
        return _step_frames(levels, ratios, distances, scores, atoms, chosen, values, floor, delta)

    return sum_blocks(step_block, data.shape[1], divergence.BLOCK)


def _step_sparse_codes(
    data: Matrix,
    dictionary: np.ndarray,
    codes: SparseCodes,
    floor: np.float32,
    delta: float,
    exact: bool,
) -> float:
    """An atom's score is sqrt(a)'sqrt(s) - sqrt(a)'sqrt(z), and the second part spans all cells.

    Unless ``exact``, its lower bound from the overlaps of the atoms stands in. Scores only
    choose proposals, so the cost still cannot rise.
    """
    roots, rows, sums = np.sqrt(dictionary), nonzeros.as_rows(dictionary.T), dictionary.sum(axis=0)
    overlaps = np.square(roots.T @ roots)

    def step_block(block: slice) -> float:
        chosen, values = codes.chosen[block], codes.values[block]
        x = np.zeros((len(chosen), len(sums)), np.float32)
        np.add.at(x, (np.arange(len(x))[:, None], chosen), values)
        explained = np.sqrt(x @ dictionary.T + floor) @ roots if exact else np.sqrt(x @ overlaps)
        stored = data.indptr[block.start : block.stop + 1], data.indices, data.data
        return _step_sparse_frames(*stored, rows, sums, explained, chosen, values, floor, delta)

    size = block_size(data, divergence.BLOCK) if exact else divergence.BLOCK
    return sum(map_blocks(step_block, data.shape[1], size))


@kernel
def _step_sparse_frames(
    starts: np.ndarray,
    indices: np.ndarray,
    stored: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    explained: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
    delta: float,
) -> float:
    total, scores = 0.0, np.empty((1, sums.size), np.float32)
    for n in range(len(chosen)):
        cells, support, weights = (
            slice(starts[n], starts[n + 1]),
            chosen[n : n + 1],
            values[n : n + 1],
        )
        levels, atoms = condensed(indices[cells], stored[cells], rows, sums, np.bool_(True))
        for k in range(sums.size):
            match = ZERO
            for m in range(atoms.shape[1]):
                match += levels[0, m] * np.sqrt(atoms[k, m])
            scores[0, k] = match - explained[n, k]
        ratios, residuals = np.empty_like(levels), np.empty_like(levels)
        distances = _survey(ratios, residuals, levels, atoms, support, weights, floor)
        step = _step_frames(
            levels, ratios, distances, scores, atoms, support, weights, floor, delta
        )
        total += step[1]
    return total


@kernel
def _survey(
    ratios: np.ndarray,
    residuals: np.ndarray,
    levels: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
) -> np.ndarray:
    """Fill in sqrt(s / z) and sqrt(s) - sqrt(z); return each frame's distance."""
    distances, model = np.empty(len(levels), np.float32), np.empty(atoms.shape[1], np.float32)
    for n in range(len(levels)):
        build_model(model, atoms, chosen[n], values[n, : used_places(values[n])], floor)
        distance = ZERO
        for m in range(model.size):
            root = ONE / np.sqrt(model[m])
            gap = levels[n, m] - model[m] * root
            ratios[n, m], residuals[n, m] = levels[n, m] * root, gap
            distance += gap * gap
        distances[n] = distance
    return distances


@kernel
def _step_frames(
    levels: np.ndarray,
    ratios: np.ndarray,
    distances: np.ndarray,
    scores: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
    delta: float,
) -> tuple[np.ndarray, float]:
    """Take a frame's proposal where it lowers the true cost, and the safe step elsewhere."""
    numerator, cells = np.zeros(atoms.shape, np.float32), np.empty(atoms.shape[1], np.float32)
    total = 0.0
    for n in range(len(levels)):
        level, support, weights = levels[n], chosen[n].copy(), values[n].copy()
        price = delta * dot(level, level)  # lambda of equation 15
        size = _propose(cells, level, scores[n], atoms, support, weights, floor, price)
        cost = measure(cells, level, atoms, support, weights[:size], floor) + price * size
        present = used_places(values[n])
        if cost < distances[n] + price * present:
            for place in range(support.size):
                chosen[n, place], values[n, place] = support[place], weights[place]
        else:
            # The exact minimum of the auxiliary function (equation 8), for all atoms at once:
            # x (a'r)^2 where that exceeds lambda, and zero elsewhere.
            step_values(ratios[n], atoms, chosen[n], values[n, :present])
            size = _shed(chosen[n], values[n], present, price)
            cost = measure(cells, level, atoms, chosen[n], values[n, :size], floor) + price * size
        total += cost
        for place in range(size):
            add_scaled(numerator[chosen[n, place]], values[n, place], cells)
    return numerator, total


@kernel
def _propose(
    cells: np.ndarray,
    level: np.ndarray,
    scores: np.ndarray,
    atoms: np.ndarray,
    support: np.ndarray,
    weights: np.ndarray,
    floor: np.float32,
    price: float,
) -> int:
    """Add the atoms that best match the residual, refit, and shed the light ones."""
    size = used_places(weights)
    for _ in range(min(ENTRANTS, support.size - size)):
        best = best_new_atom(scores, support[:size])
        if best < 0:
            break
        support[size], weights[size] = best, max(scores[best] ** 2, (PROPOSAL_CUT + 1) * price)
        size += 1
    for _ in range(REFITS):
        measure(cells, level, atoms, support, weights[:size], floor)
        step_values(cells, atoms, support, weights[:size])
    kept = _shed(support, weights, size, PROPOSAL_CUT * price)
    if kept < size:
        measure(cells, level, atoms, support, weights[:kept], floor)
        step_values(cells, atoms, support, weights[:kept])
    return _shed(support, weights, kept, 0.0)


@kernel
def _shed(support: np.ndarray, weights: np.ndarray, size: int, least: float) -> int:
    """Drop atoms that weigh ``least`` or less, but never the heaviest; return how many stay."""
    heaviest = weights[:size].max() if size else ZERO
    kept = 0
    for place in range(size):
        weight, weights[place] = weights[place], 0
        if weight > least or 0 < weight == heaviest:
            support[kept], weights[kept] = support[place], weight
            kept += 1
    return kept
