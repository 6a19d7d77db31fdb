"""The steps of ``hit_monotone`` as array code. Products with all atoms are cheap on a GPU, so
codes are dense here."""

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, sum_of
from sparsenmf.loops.divergence import LEAST_ENTRY
from sparsenmf.loops.monotone import ENTRANTS, PROPOSAL_CUT, REFITS, Steps
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.loops.sparse_codes import counts_of, is_largest, prices_of
from sparsenmf.objectives.maths import TINY


class ArraySteps(Steps):
    def _start(self) -> None:
        self._codes = self._activations.T
        self._codes[:] = 0

    def step(self) -> tuple[Array, float]:
        numerator, cost = np.zeros_like(self._dictionary.T), 0.0
        for tile in self._backend.side.tiles(len(numerator)):
            frames, levels = tile.columns, np.sqrt(tile.values)
            codes, prices = self._codes[frames].copy(), prices_of(levels, self._delta)
            roots = self._roots(codes)
            proposal = self._proposal(levels, roots, codes, prices)
            before = _costs(levels, roots, codes, prices)
            is_better = _costs(levels, self._roots(proposal), proposal, prices) < before
            safe = _shed(self._stepped(levels, codes), prices)
            self._codes[frames] = np.where(is_better, proposal, safe)
            codes = self._codes[frames]
            roots = self._roots(codes)
            numerator += codes.T @ (levels / roots)
            cost += sum_of(_costs(levels, roots, codes, prices))
        return numerator, cost

    def step_dictionary(self, numerator: Array) -> None:
        """An atom that no frame uses is kept."""
        atoms, usage = self._dictionary.T, self._codes.sum(axis=0)[:, None]
        grown = np.maximum(atoms * (numerator / np.maximum(usage, TINY)) ** 2, LEAST_ENTRY)
        atoms[:] = np.where(usage > TINY, grown, atoms)
        normalize_atoms(self._dictionary, self._codes.T)

    def _roots(self, codes: Array) -> Array:
        return np.sqrt(codes @ self._dictionary.T + self._floor)

    def _stepped(self, levels: Array, codes: Array) -> Array:
        return codes * ((levels / self._roots(codes)) @ self._dictionary) ** 2

    def _proposal(self, levels: Array, roots: Array, codes: Array, prices: Array) -> Array:
        scores = (levels - roots) @ np.sqrt(self._dictionary)
        for _ in range(ENTRANTS):
            scores *= codes == 0
            enters = is_largest(scores) & (scores > 0) & (counts_of(codes) < self._max_atoms)
            codes = np.where(enters, np.maximum(scores**2, (PROPOSAL_CUT + 1) * prices), codes)
        for _ in range(REFITS):
            codes = self._stepped(levels, codes)
        kept = _shed(codes, PROPOSAL_CUT * prices)
        return np.where(counts_of(kept) < counts_of(codes), self._stepped(levels, kept), kept)


def _costs(levels: Array, roots: Array, codes: Array, prices: Array) -> Array:
    return ((levels - roots) ** 2).sum(axis=1, keepdims=True) + prices * counts_of(codes)


def _shed(codes: Array, least: Array) -> Array:
    """Drop atoms that weigh ``least`` or less, but never the heaviest."""
    return codes * ((codes > least) | (codes == codes.max(axis=1, keepdims=True)))
