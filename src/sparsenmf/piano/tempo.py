"""Find one steady beat for a list of notes.

librosa's tempo has a whole number of frames to a beat. It can be 2% out, and bars would drift.
"""

from dataclasses import replace

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from sparsenmf.data.notes import Notes

_STEP_SECONDS = 0.01
_SLACK_SECONDS = 0.025  # by which a note may miss its beat
_TEMPOS = np.geomspace(40, 208, 400)  # a metronome's range
_USUAL_TEMPO = 100  # a tempo is doubted more with each octave from this one
_FEWEST_ONSETS = 4
_DIVISIONS = (1, 2, 3, 4)  # notes fall on these parts of a beat


def with_beat(notes: Notes, tempo: float | None = None) -> Notes:
    """The same notes with a tempo, which is found unless it is given, and their first beat."""
    if len(np.unique(notes.onsets.round(1))) < _FEWEST_ONSETS:
        first = float(notes.onsets.min()) if len(notes) else 0.0
        return replace(notes, tempo=tempo or notes.tempo, first_beat=first)
    # Loud and long notes tend to fall on the beat.
    weights = notes.velocities * np.sqrt((notes.offsets - notes.onsets).clip(0.05, 1))
    accents = np.bincount(np.round(notes.onsets / _STEP_SECONDS).astype(int), weights)
    tempo = tempo or _sharpened(accents, _commonest_tempo(accents))
    period = 60 / tempo
    slots = round(period / _STEP_SECONDS)
    votes = np.bincount(np.round(notes.onsets / period * slots).astype(int) % slots, weights, slots)
    best = gaussian_filter1d(votes, _SLACK_SECONDS / _STEP_SECONDS, mode="wrap").argmax()
    phase = best / slots * period
    # The beat of the first note, or the next one if that note is an upbeat.
    beats = np.ceil((notes.onsets.min() - phase) / period - 1 / 8)
    return replace(notes, tempo=float(tempo), first_beat=max(float(phase + beats * period), 0))


def _commonest_tempo(accents: np.ndarray) -> float:
    """The one at whose beats and bars the accents best repeat."""
    bars = 60 / _TEMPOS[:, None] * [1, 2, 4] / _STEP_SECONDS
    smooth = gaussian_filter1d(
        np.pad(accents, (10, int(bars.max()))), _SLACK_SECONDS / _STEP_SECONDS
    )
    size = fft.next_fast_len(len(smooth), real=True)
    likeness = fft.irfft(np.abs(fft.rfft(smooth, size)) ** 2, size)
    at_bars = np.interp(bars, np.arange(size), likeness).clip(0)
    repeats = np.sqrt(at_bars[:, 0] * at_bars.mean(axis=1))
    return _TEMPOS[(repeats * np.exp(-(np.log2(_TEMPOS / _USUAL_TEMPO) ** 2) / 2)).argmax()]


def _sharpened(accents: np.ndarray, tempo: float) -> float:
    """The nearby tempo whose grid fits from the first note to the last."""
    size = fft.next_fast_len(max(4 * len(accents), 2**18), real=True)
    power = np.abs(fft.rfft(accents, size)) ** 2
    tempos = np.arange(round(98 * tempo), round(102 * tempo)) / 100
    lines = tempos[:, None] * _DIVISIONS / 60 * _STEP_SECONDS * size
    return tempos[np.interp(lines, np.arange(len(power)), power).sum(axis=1).argmax()]
