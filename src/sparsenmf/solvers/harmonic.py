"""One harmonic atom for each piano key, a learnt mix of narrow bands (SS-beta-NMF).

After Vincent, Bertin and Badeau. The rows of the data must be the first bins of an ERBT.
"""

from collections.abc import Callable, Iterator

import numpy as np

from sparsenmf import erb
from sparsenmf.backends.base import Backend
from sparsenmf.errors import InputError
from sparsenmf.loops import divergence
from sparsenmf.loops.options import Count, Positive
from sparsenmf.objectives.costs import find_cost

COST = "beta_half"
PAPER = divergence.PAPER
DESCENDS = True
LABELLED = True
CONVERGES = True
SPARSE = "blocks"

_BETA_HALF = find_cost(COST)
_BANDS = 6
_SPAN_ERB = 22
_FACTOR_GAIN_DB = 0.005
_PAIR_GAIN_DB = 0.01
_MAX_UPDATES = 200
_LEAST_MIX = 1e-12


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 200,
    partial_width: Positive = 1.75,
) -> Iterator[float]:
    """The start is the method's own. It stops before ``iterations`` once it gains too little."""
    bins, rank = dictionary.shape
    if bins > erb.BINS or rank > len(erb.KEYS):
        raise InputError(
            f"harmonic needs an ERBT of at most {erb.BINS} bins and a rank of at most "
            f"{len(erb.KEYS)} (one atom a key), not {bins} rows at rank {rank}."
        )
    bands, mixes = band_spectra(bins, rank, partial_width)
    dictionary[:] = np.einsum("kb,kbm->mk", mixes, bands)
    activations[:] = 1
    updates = divergence.Updates(backend, _BETA_HALF, dictionary, activations)
    activations *= backend.mean * bins / (dictionary.sum() or 1)

    def step_mixes() -> float:
        *terms, cost = updates.dictionary_terms()
        numerator, denominator = np.einsum("skm,kbm->skb", np.stack([t.T for t in terms]), bands)
        ratio = np.divide(numerator, denominator, out=np.ones_like(mixes), where=denominator > 0)
        np.maximum(mixes * ratio**_BETA_HALF.exponent, _LEAST_MIX, out=mixes)
        dictionary[:] = np.einsum("kb,kbm->mk", mixes, bands)
        return cost

    cost = updates.cost()
    for _ in range(iterations):
        _repeat_while_gaining(updates.step_activations)
        _repeat_while_gaining(step_mixes)
        previous, cost = cost, updates.cost()
        yield cost
        if not _gains(previous, cost, _PAIR_GAIN_DB):
            return


def _gains(before: float, after: float, decibels: float) -> bool:
    return before > after * 10 ** (decibels / 10)


def _repeat_while_gaining(step: Callable[[], float]) -> None:
    """``step`` returns the cost from before its update."""
    cost = step()
    for _ in range(_MAX_UPDATES - 1):
        previous, cost = cost, step()
        if not _gains(previous, cost, _FACTOR_GAIN_DB):
            return


def band_spectra(bins: int, keys: int, partial_width: float) -> tuple[np.ndarray, np.ndarray]:
    """The fixed spectra (keys x bands x bins), and mixes that fall 6 dB an octave."""
    centres = erb.centres()[:bins]
    widths = erb.spacing(centres) * partial_width
    bands, mixes = np.zeros((keys, _BANDS, bins)), np.zeros((keys, _BANDS))
    for key, pitch in enumerate(erb.KEYS[:keys]):
        fundamental = erb.pitch_hertz(pitch)
        partials = fundamental * np.arange(1, centres[-1] // fundamental + 1)
        spectra = np.abs(erb.hann_response((partials[:, None] - centres) / widths))
        positions = erb.erb_number(fundamental) + _SPAN_ERB * np.arange(_BANDS) / _BANDS
        positions = positions[positions <= erb.erb_number(centres[-1])]
        distances = (erb.erb_number(partials) - positions[:, None]) / (_SPAN_ERB / 3)
        bands[key, : len(positions)] = (1 + (5 * np.pi * distances / 16) ** 2) ** -4 @ spectra
        band_hertz = np.interp(positions, erb.erb_number(centres), centres)
        mixes[key, : len(positions)] = fundamental / band_hertz
    return bands, mixes
