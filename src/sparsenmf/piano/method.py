"""The method behind ``sparsenmf transcribe``: learn pitched atoms, then find notes with them.

Spectrograms come tuned to A = 440 Hz, with a peak of 1, and with the dictionary's row count.
"""

import math
from collections.abc import Sequence

import numpy as np

from sparsenmf.data.notes import Notes
from sparsenmf.piano.self_training import Atoms, Learner, Report
from sparsenmf.piano.tones import tonal_frames
from sparsenmf.piano.tracking import Tracker

_EXCERPT_FRAMES = 1_300  # about 30 seconds
_LEARNING_FRAMES = 40_000  # about 15 minutes
_ON_CPU = Learner()


def excerpts(spectrograms: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Stretches that hold tones; from long audio, an even spread of them."""
    stretches = []
    for spectrogram in spectrograms:
        is_tonal = tonal_frames(spectrogram)
        for start in range(0, len(is_tonal), _EXCERPT_FRAMES):
            frames = slice(start, start + _EXCERPT_FRAMES)
            if is_tonal[frames].any():
                stretches.append(spectrogram[:, frames])
    share = min(_LEARNING_FRAMES / sum(stretch.shape[1] for stretch in stretches), 1)
    chosen = np.linspace(0, len(stretches) - 1, math.ceil(share * len(stretches)))
    return [stretches[round(index)] for index in chosen]


def learn(
    spectrograms: Sequence[np.ndarray], seed: int, report: Report, learner: Learner = _ON_CPU
) -> Atoms:
    return learner.learn(excerpts(spectrograms), seed, report)


def find_notes(
    spectrogram: np.ndarray,
    atoms: Atoms,
    confidence: float,
    report: Report,
    learner: Learner = _ON_CPU,
) -> Notes:
    return Tracker(confidence).notes(learner.saliences(spectrogram, atoms, report))
