"""Tell frames that hold tones from silence and noise, at any recording level."""

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from sparsenmf.piano.erbt import FLOOR

_GROUP_FRAMES = 4  # judged together, which steadies noise
_FLANK_BINS = 15
_LOWEST_BIN = 20  # about 50 Hz; rumble lies below
_CONTRAST = 7.0  # a partial over the spectrum on both sides of it; noise stays below 6
_RANGE = 1e-4  # peaks further below the frame's largest value are rounding errors


def tonal_frames(spectrogram: np.ndarray) -> np.ndarray:
    """Whether each frame, or one close to it, has a peak that stands clear of its flanks."""
    bins, frames = spectrogram.shape
    if not frames:
        return np.zeros(0, bool)
    starts = np.arange(0, frames, _GROUP_FRAMES)
    spectra = np.add.reduceat(spectrogram.T, starts, axis=0) / _GROUP_FRAMES
    # One long row, because SciPy's median filter is far quicker in one dimension.
    medians = median_filter(spectra.ravel(), _FLANK_BINS).reshape(spectra.shape)
    reach = _FLANK_BINS // 2 + 2
    inner = np.arange(_LOWEST_BIN, bins - 2 * reach)
    flanks = np.maximum(medians[:, inner - reach], medians[:, inner + reach])
    floors = np.maximum(_RANGE * spectra.max(axis=1, keepdims=True), 10 * FLOOR)
    is_tonal = (spectra[:, inner] > np.maximum(_CONTRAST * flanks, floors)).any(axis=1)
    return np.repeat(binary_dilation(is_tonal, iterations=2), _GROUP_FRAMES)[:frames]
