"""The half-steps of ``hit`` and ``hit_monotone``, on dense data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.cpu.jit import TINY
from sparsenmf.backends.cuda.arrays import Array, beside, contiguous, sum_of
from sparsenmf.backends.cuda.sides import Side
from sparsenmf.loops.divergence import LEAST_ENTRY
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.loops.sparse_hellinger import ENTRANTS, PROPOSAL_CUT, REFITS


def _levels(data: Array, rank: int) -> Iterator[tuple[Any, Array]]:
    """Some columns at a time, with the roots of their cells as rows."""
    return ((tile.columns, np.sqrt(tile.values)) for tile in Side(data).tiles(rank))


def _prices(levels: Array, delta: float) -> Array:
    """Lambda of equation 15, for each frame."""
    return delta * (levels * levels).sum(axis=1, keepdims=True)


def _counts(codes: Array) -> Array:
    return (codes > 0).sum(axis=1, keepdims=True, dtype=np.float32)


def _is_largest(values: Array) -> Array:
    """True once in each row."""
    return values.argmax(axis=1)[:, None] == beside(values, np.arange(values.shape[1]))


def code_frames(
    data: Array,
    dictionary: Array,
    activations: Array,
    floor: np.float32,
    sweeps: int,
    delta: float,
    keep_best: bool,
) -> float:
    """Alternate equations 5 and 12; return the l0 term of equation 4."""
    from sparsenmf.backends.cuda.kernels import sweep_newton

    atoms, sums, penalty = dictionary.T, dictionary.sum(axis=0), 0.0
    for frames, levels in _levels(data, len(atoms)):
        codes, prices = activations.T[frames].copy(), _prices(levels, delta)
        for _ in range(sweeps):
            models = contiguous(codes @ atoms + floor)
            sweep_newton(levels, models, codes, atoms, floor)
            worth = codes * (2 * ((levels / np.sqrt(models)) @ dictionary) - sums)
            stays = worth > prices
            if keep_best:  # if any atom stays, the best one does
                stays |= _is_largest(np.where(codes > 0, worth, np.float32(-np.inf)))
            codes *= stays
        activations.T[frames] = codes
        penalty += sum_of(prices * _counts(codes))
    return penalty


def sweep_dictionary(
    data: Array, dictionary: Array, activations: Array, floor: np.float32, *_: object
) -> float:
    """Equation 16, then normalisation. Returns the Hellinger distance."""
    from sparsenmf.backends.cuda.kernels import sweep_newton

    cost = 0.0
    for features, levels in _levels(data.T, len(activations)):
        rows = dictionary[features].copy()
        models = contiguous(rows @ activations + floor)
        sweep_newton(levels, models, rows, activations, floor)
        dictionary[features] = rows
        cost += sum_of((levels - np.sqrt(models)) ** 2)
    normalize_atoms(dictionary, activations)
    return cost


class MonotoneCodes:
    """The steps of ``hit_monotone``. Products with all atoms are cheap here, so codes are dense."""

    def __init__(
        self,
        data: Array,
        dictionary: Array,
        activations: Array,
        floor: np.float32,
        delta: float,
        max_atoms: int,
    ) -> None:
        self._data, self._dictionary, self._codes = data, dictionary, activations.T
        self._floor, self._delta, self._max_atoms = floor, delta, max_atoms
        activations[:] = 0

    def step(self) -> tuple[Array, float]:
        """One step on every frame; returns the numerator of A's next update, and equation 4."""
        numerator, cost = np.zeros_like(self._dictionary.T), 0.0
        for frames, levels in _levels(self._data, len(numerator)):
            codes, prices = self._codes[frames].copy(), _prices(levels, self._delta)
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
            enters = _is_largest(scores) & (scores > 0) & (_counts(codes) < self._max_atoms)
            codes = np.where(enters, np.maximum(scores**2, (PROPOSAL_CUT + 1) * prices), codes)
        for _ in range(REFITS):
            codes = self._stepped(levels, codes)
        kept = _shed(codes, PROPOSAL_CUT * prices)
        return np.where(_counts(kept) < _counts(codes), self._stepped(levels, kept), kept)


def _costs(levels: Array, roots: Array, codes: Array, prices: Array) -> Array:
    return ((levels - roots) ** 2).sum(axis=1, keepdims=True) + prices * _counts(codes)


def _shed(codes: Array, least: Array) -> Array:
    """Drop atoms that weigh ``least`` or less, but never the heaviest."""
    return codes * ((codes > least) | (codes == codes.max(axis=1, keepdims=True)))
