"""The steps of ``hit_monotone``, where each frame lists its few atoms."""

from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import padded, scratch, sum_blocks
from sparsenmf.backends.cpu.host import CELL_BLOCK
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled, dot
from sparsenmf.loops.divergence import HELLINGER
from sparsenmf.loops.sparse_codes import SparseCodes, best_new_atom, used_places
from sparsenmf.loops.sparse_hellinger import build_model, measure, step_dictionary, step_values
from sparsenmf.objectives.maths import ONE, ZERO

ENTRANTS, REFITS = 2, 2  # in a proposal
# A proposal sheds atoms lighter than this many lambdas. Such atoms pass the safe threshold
# while patching their neighbours' errors, which keeps those from becoming whole notes.
PROPOSAL_CUT = 3


class Steps:
    def __init__(
        self,
        backend: Any,
        dictionary: np.ndarray,
        activations: np.ndarray,
        floor: np.float32,
        delta: float,
        max_atoms: int,
    ) -> None:
        self._backend, self._dictionary, self._activations = backend, dictionary, activations
        self._floor, self._delta, self._max_atoms = floor, delta, max_atoms
        self._start()

    def _start(self) -> None:
        self._listed = SparseCodes(self._activations, self._max_atoms)

    def step(self) -> tuple[np.ndarray, float]:
        """One step on every frame; returns the numerator of A's next update, and equation 4."""
        backend, atoms = self._backend, padded(self._dictionary.T, "atoms")
        roots = np.sqrt(atoms)

        def step_block(block: slice) -> tuple[np.ndarray, float]:
            levels = backend.levels(HELLINGER, block)
            model = atoms, self._listed.chosen[block], self._listed.values[block], self._floor
            ratios, residuals = scratch("ratios and residuals", (2, *levels.shape))
            distances = survey(ratios, residuals, levels, *model)
            scores = np.matmul(residuals, roots.T, out=scratch("scores", (len(levels), len(atoms))))
            return step_frames(levels, ratios, distances, scores, *model, self._delta)

        numerator, cost = sum_blocks(step_block, backend.shape[1], backend.block_size(CELL_BLOCK))
        self._listed.store(self._activations)
        return numerator, cost

    def step_dictionary(self, numerator: np.ndarray) -> None:
        step_dictionary(self._dictionary, self._listed, numerator)

    def encode(self, rounds: int) -> None:
        for _ in range(rounds):
            self.step()


@kernel
def survey(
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
def step_frames(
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
