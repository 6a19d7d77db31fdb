"""The method behind ``sparsenmf transcribe``: learn pitched atoms, then find notes with them.

Spectrograms come tuned to A = 440 Hz, with a peak of 1, and with the dictionary's row count.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from sparsenmf.data.notes import Notes
from sparsenmf.erb import KEYS
from sparsenmf.factorization import factorize
from sparsenmf.piano.labels import label_atoms
from sparsenmf.piano.salience import salience
from sparsenmf.piano.tones import tonal_frames
from sparsenmf.piano.tracking import roll_to_notes, runs

Report = Callable[[float], object]  # takes the share of the work that is done

_MAX_ATOMS = 264
_CLIP_FRAMES = 1_300  # about 30 seconds
_LEARNING_FRAMES = 30_000  # about 12 minutes; longer audio is sampled evenly
_REFIT_FRAMES = 8_192
_LOUDNESS_FRAMES = 87  # two seconds
_MEDIAN_FRAMES = 5
_STRIKE_DB = -24
_HOLD_DB = -34


class Atoms(NamedTuple):
    dictionary: np.ndarray  # bins x atoms
    pitches: np.ndarray  # MIDI pitch of each atom


def learn(spectrograms: Sequence[np.ndarray], seed: int, report: Report) -> Atoms:
    """Joint ``hit`` on the frames that hold tones, labelled by the pitch comb."""
    tonal = [np.flatnonzero(tonal_frames(spectrogram)) for spectrogram in spectrograms]
    step = math.ceil(sum(map(len, tonal)) / _LEARNING_FRAMES)
    data = np.vstack(
        [part.T[frames[::step]] for part, frames in zip(spectrograms, tonal, strict=True)]
    ).T
    start: str | tuple[np.ndarray, np.ndarray]
    if data.shape[1] < _CLIP_FRAMES:
        # In a clip few notes are ever heard apart, and atoms from a random start become chords.
        harmonic = factorize(data, len(KEYS), "harmonic", iterations=4)
        start = harmonic.dictionary, harmonic.activations
        rank, warmup, iterations = len(KEYS), 0, 10
    else:
        start = "random"
        rank, warmup, iterations = min(int(2 * math.sqrt(data.shape[1])), _MAX_ATOMS), 30, 25
    dictionary = factorize(
        data,
        rank,
        "hit",
        seed,
        start=start,
        warmup=warmup,
        iterations=iterations,
        callback=lambda iteration, *_: report(iteration / iterations),
    ).dictionary
    return Atoms(dictionary, label_atoms(dictionary, divide=False))


def find_notes(spectrogram: np.ndarray, atoms: Atoms, report: Report) -> Notes:
    """Refit the activations, and follow each key's salience through two thresholds."""
    frames = spectrogram.shape[1]
    blocks = []
    for start in range(0, frames, _REFIT_FRAMES):
        block = spectrogram[:, start : start + _REFIT_FRAMES]
        fit = factorize(block, len(atoms.pitches), "supervised", dictionary=atoms.dictionary)
        blocks.append(salience(atoms.dictionary, fit.activations, atoms.pitches))
        report((start + block.shape[1]) / frames)
    strengths = np.hstack(blocks) * tonal_frames(spectrogram)
    return roll_to_notes(_keys_down(strengths), strengths)


def _keys_down(strengths: np.ndarray) -> np.ndarray:
    """A key is down while above the lower threshold, if it passes the higher one meanwhile."""
    # Thresholds follow the music's level halfway, so that quiet passages are not lost.
    nearby = maximum_filter1d(strengths.max(axis=0), _LOUDNESS_FRAMES)
    reference = np.sqrt(nearby * nearby.max())
    hold, strike = (reference * 10 ** (decibels / 20) for decibels in (_HOLD_DB, _STRIKE_DB))
    roll = np.zeros(strengths.shape, bool)
    for down, strength in zip(roll, strengths, strict=True):
        steady = median_filter(strength, _MEDIAN_FRAMES, mode="constant")
        for start, stop in runs(steady > hold):
            down[start:stop] = np.any(steady[start:stop] > strike[start:stop])
    return roll
