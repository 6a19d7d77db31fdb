"""The steps of ``hit_monotone`` on the stored cells of sparse data."""

import numpy as np

from sparsenmf.backends.cpu.blocks import map_blocks
from sparsenmf.backends.cpu.host import CELL_BLOCK
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.sparse.by_sample import condensed
from sparsenmf.backends.sparse.nonzeros import Stored, as_rows
from sparsenmf.loops.divergence import HELLINGER, Updates
from sparsenmf.loops.monotone import Steps, step_frames, survey
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ZERO

# Exact scores read the model at every cell, and are kept while that is cheap.
_EXACT_CELLS, _EXACT_CELLS_A_NONZERO, _EXACT_FEATURES = 2**25, 32, 4096


class SparseSteps(Steps):
    def step(self) -> tuple[np.ndarray, float]:
        backend = self._backend
        affordable = max(_EXACT_CELLS, _EXACT_CELLS_A_NONZERO * backend.data.nnz)
        cost = self._step_codes(backend.shape[0] * backend.shape[1] <= affordable)
        self._listed.store(self._activations)
        updates = Updates(backend, HELLINGER, self._dictionary, self._activations, self._floor)
        return updates.dictionary_terms(measure=False).numerators.T, cost

    def encode(self, rounds: int) -> None:
        for _ in range(rounds):
            # Decided by the features alone, so that no encoding depends on its batch.
            self._step_codes(self._backend.shape[0] <= _EXACT_FEATURES)
        self._listed.store(self._activations)

    def _step_codes(self, exact: bool) -> float:
        """A score is sqrt(a)'sqrt(s) - sqrt(a)'sqrt(z), and the second part spans all cells.

        Unless ``exact``, its lower bound from the overlaps of the atoms stands in. Scores only
        choose proposals, so the cost still cannot rise.
        """
        backend, atoms, floor = self._backend, self._dictionary, self._floor
        roots, rows, sums = np.sqrt(atoms), as_rows(atoms.T, "rows"), atoms.sum(axis=0)
        overlaps = np.square(roots.T @ roots)

        def step_block(block: slice) -> float:
            chosen, values = self._listed.chosen[block], self._listed.values[block]
            x = np.zeros((len(chosen), len(sums)), np.float32)
            np.add.at(x, (np.arange(len(x))[:, None], chosen), values)
            explained = np.sqrt(x @ atoms.T + floor) @ roots if exact else np.sqrt(x @ overlaps)
            given = HELLINGER, backend.stored(block), rows, sums, explained
            return _step_sparse_frames(*given, chosen, values, floor, self._delta)

        size = backend.block_size(CELL_BLOCK) if exact else CELL_BLOCK
        return sum(map_blocks(step_block, backend.shape[1], size))


@kernel
def _step_sparse_frames(
    cost: Cost,
    stored: Stored,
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
        support, weights = chosen[n : n + 1], values[n : n + 1]
        levels, atoms = condensed(cost, stored, n, rows, sums)
        for k in range(sums.size):
            match = ZERO
            for m in range(atoms.shape[1]):
                match += levels[0, m] * np.sqrt(atoms[k, m])
            scores[0, k] = match - explained[n, k]
        ratios, residuals = np.empty_like(levels), np.empty_like(levels)
        distances = survey(ratios, residuals, levels, atoms, support, weights, floor)
        step = step_frames(levels, ratios, distances, scores, atoms, support, weights, floor, delta)
        total += step[1]
    return total
