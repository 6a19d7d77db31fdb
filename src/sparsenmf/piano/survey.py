"""A first pass through a recording: its tuning, and signs that its notes will be wrong."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from sparsenmf.data.audio import audio_blocks, check_audio

_WINDOW_SECONDS = 0.3
_BAND_HZ = (100, 1500)  # lower peaks are too coarse, higher ones are stretched sharp
_SMOOTHING_CENTS = 5
_STEPS_A_CENT = 4
_SURE_TUNINGS = (430, 447)  # pianos go flat more often than sharp
_CLEAR_PEAK = 0.25  # of a window's highest peak
_LEAST_FOCUS = 0.45
_STEPS_A_DOUBLING, _STEP_SHIFT = 16, 19  # levels are counted by the top 13 bits of a float32
_MOST_CLIPPED = 0.001


class Survey(NamedTuple):
    tuning: float  # A4 in Hz: the commonest distance of peaks from the keys, within a quarter tone
    focus: float  # 1 if all clear peaks lie on one scale of semitones, and 0 if they lie anywhere
    clipped: float  # the share of the samples that are piled up at a ceiling

    def doubts(self, is_tuning_given: bool) -> list[str]:
        doubts = []
        if self.focus < _LEAST_FOCUS:
            doubts.append(
                "it does not sound like a piano, as its pitches keep to no keys. Its notes may "
                "mean nothing. Give solo piano, without speech or singing."
            )
        elif not is_tuning_given and not _SURE_TUNINGS[0] <= self.tuning <= _SURE_TUNINGS[1]:
            step, way = (-1, "higher") if self.tuning > 440 else (1, "lower")
            other = self.tuning * 2 ** (step / 12)
            doubts.append(
                f"it is read at A = {self.tuning:g} Hz, but A = {other:.1f} Hz fits as well, with "
                f"every note a semitone {way}. For that reading, give --tuning {other:.1f}."
            )
        if self.clipped > _MOST_CLIPPED:
            doubts.append(
                f"about {self.clipped:.1%} of its samples are clipped, which adds false notes. "
                "Give a take that was recorded at a lower level."
            )
        return doubts


def survey(path: str | Path) -> Survey:
    info = check_audio(path)
    size = fft.next_fast_len(round(_WINDOW_SECONDS * info.rate), real=True)
    votes, clear_votes = np.zeros((2, 100 * _STEPS_A_CENT))
    levels = np.zeros((info.channels, 2 ** (32 - _STEP_SHIFT)), int)
    for block in audio_blocks(path, info.samples):
        windows = np.pad(block, [(0, 0), (0, -block.shape[1] % size)]).reshape(len(block), -1, size)
        hertz, heights, is_clear = _peaks(windows * np.hanning(size), info.rate)
        steps = np.round(1200 * _STEPS_A_CENT * np.log2(hertz / 440)).astype(int) % len(votes)
        votes += np.bincount(steps, heights, len(votes))
        clear_votes += np.bincount(steps, heights * is_clear, len(votes))
        for counts, channel in zip(levels, block.view(np.uint32) >> _STEP_SHIFT, strict=True):
            counts += np.bincount(channel, minlength=len(counts))
    best = gaussian_filter1d(votes, _SMOOTHING_CENTS * _STEPS_A_CENT, mode="wrap").argmax()
    cents = (best / _STEPS_A_CENT + 50) % 100 - 50
    total, in_step = np.abs(fft.rfft(clear_votes)[:2])
    piled = sum(map(_piled_up, levels.reshape(2 * info.channels, -1)))
    return Survey(
        round(float(440 * 2 ** (cents / 1200)), 1),
        float(in_step / total) if total else 1,
        piled / max(info.samples * info.channels, 1),
    )


def _piled_up(counts: np.ndarray) -> int:
    """For one channel and sign, counted by level. Unclipped samples get rarer toward the top.

    Resampling or a lossy codec blurs a ceiling, so the pile may lie up to 6 dB below the top.
    """
    counts = np.trim_zeros(counts, "b")
    widths = 2.0 ** (np.arange(len(counts)) // _STEPS_A_DOUBLING)
    densities = (counts[:-1] + counts[1:]) / (widths[:-1] + widths[1:])
    for place in range(max(len(counts) - _STEPS_A_DOUBLING, 12), len(counts)):
        valley = densities[place - 12 : place - 1].min() * widths[place]
        if valley and counts[place] > 2.5 * valley + 50:
            return int(counts[place:].sum())
    return 0


def _peaks(windows: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each spectral peak of channels x windows x samples: Hz, height, and whether it is clear."""
    line_hz = rate / windows.shape[-1]
    low, high = (round(hertz / line_hz) for hertz in _BAND_HZ)
    spectra = np.linalg.norm(fft.rfft(windows)[..., low - 1 : high + 1], axis=0)
    left, middle, right = spectra[:, :-2], spectra[:, 1:-1], spectra[:, 2:]
    is_peak = (middle > left) & (middle >= right)
    is_clear = (middle > _CLEAR_PEAK * middle.max(axis=1, keepdims=True))[is_peak]
    left, middle, right = left[is_peak], middle[is_peak], right[is_peak]
    shifts = 2 * (right - left) / (left + 2 * middle + right)  # exact for a Hann window
    return (low + is_peak.nonzero()[1] + shifts) * line_hz, middle, is_clear
