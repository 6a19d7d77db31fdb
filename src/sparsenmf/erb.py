"""The frequency and time grid of the ERB transform, after Vincent, Bertin and Badeau."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

BINS = 512
FRAME_SECONDS = 1024 / 44_100
KEYS = np.arange(21, 109)  # the piano's MIDI pitches

_ERB_GAIN = 9.26
_ERB_SLOPE = 0.00437
_TOP_HZ = 22_050
_MARGIN = 1.5  # local spacings between each end of the band and its nearest centre
_USABLE_SHARE = 0.4875  # of a lower sample rate


def pitch_hertz(pitch: ArrayLike) -> np.ndarray:
    """A MIDI pitch's frequency. librosa's own would not load without a writable numba cache."""
    return 440.0 * 2.0 ** ((np.asarray(pitch) - 69.0) / 12.0)


def erb_number(hertz: ArrayLike) -> np.ndarray:
    """Position on the ERB scale."""
    return _ERB_GAIN * np.log1p(_ERB_SLOPE * np.asarray(hertz))


@cache
def _span() -> tuple[float, float, float]:
    """First centre, last centre (both in ERB) and step. Margins and step depend on each other."""
    step = 0.0
    for _ in range(20):
        margin = _MARGIN * step / _ERB_GAIN
        first = float(erb_number(margin / _ERB_SLOPE / (1 - margin)))
        last = float(erb_number((_TOP_HZ - margin / _ERB_SLOPE) / (1 + margin)))
        step = (last - first) / (BINS - 1)
    return first, last, step


def centres() -> np.ndarray:
    """The 512 centre frequencies in Hz."""
    first, last, _ = _span()
    return np.expm1(np.linspace(first, last, BINS) / _ERB_GAIN) / _ERB_SLOPE


def spacing(hertz: ArrayLike) -> np.ndarray:
    """Local distance between centres in Hz. A bin's window lasts its reciprocal."""
    return _span()[2] * (np.asarray(hertz) + 1 / _ERB_SLOPE) / _ERB_GAIN


def bin_count(rate: float) -> int:
    """How many bins a recording at this sample rate fills."""
    return BINS if rate >= 2 * _TOP_HZ else int(np.sum(centres() <= _USABLE_SHARE * rate))


def hann_response(offset: ArrayLike) -> np.ndarray:
    """Signed gain of a bin for a sinusoid ``offset`` local spacings from its centre."""
    offset = np.asarray(offset)
    return np.sinc(offset) + (np.sinc(offset - 1) + np.sinc(offset + 1)) / 2
