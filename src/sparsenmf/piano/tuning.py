"""Estimate the pitch to which a recorded piano is tuned."""

from pathlib import Path

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from sparsenmf.data.audio import audio_blocks, check_audio

_WINDOW_SECONDS = 0.3
_BAND_HZ = (100, 1500)  # lower peaks are too coarse, higher ones are stretched sharp
_SMOOTHING_CENTS = 5
_STEPS_A_CENT = 4


def estimate_tuning(path: str | Path) -> float:
    """A4 in Hz: the commonest distance of spectral peaks from the keys, within a quarter tone."""
    info = check_audio(path)
    size = fft.next_fast_len(round(_WINDOW_SECONDS * info.rate), real=True)
    votes = np.zeros(100 * _STEPS_A_CENT)
    for block in audio_blocks(path, info.samples):
        windows = np.pad(block, [(0, 0), (0, -block.shape[1] % size)]).reshape(len(block), -1, size)
        hertz, heights = _peaks(windows * np.hanning(size), info.rate)
        steps = np.round(1200 * _STEPS_A_CENT * np.log2(hertz / 440)).astype(int)
        votes += np.bincount(steps % len(votes), heights, len(votes))
    best = gaussian_filter1d(votes, _SMOOTHING_CENTS * _STEPS_A_CENT, mode="wrap").argmax()
    cents = (best / _STEPS_A_CENT + 50) % 100 - 50
    return round(float(440 * 2 ** (cents / 1200)), 1)


def _peaks(windows: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequency and height of each spectral peak of channels x windows x samples."""
    line_hz = rate / windows.shape[-1]
    low, high = (round(hertz / line_hz) for hertz in _BAND_HZ)
    spectra = np.linalg.norm(fft.rfft(windows)[..., low - 1 : high + 1], axis=0)
    left, middle, right = spectra[:, :-2], spectra[:, 1:-1], spectra[:, 2:]
    is_peak = (middle > left) & (middle >= right)
    left, middle, right = left[is_peak], middle[is_peak], right[is_peak]
    shifts = 2 * (right - left) / (left + 2 * middle + right)  # exact for a Hann window
    return (low + is_peak.nonzero()[1] + shifts) * line_hz, middle
