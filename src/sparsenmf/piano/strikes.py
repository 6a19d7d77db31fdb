"""Find where hammers strike: each peak of a key's attack, with the chance that it is a note.

The chance is a logistic function of eight cues. Its weights were fitted on the development pieces
of four MAPS corpora: see docs/beyond-piano.md.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import expit

from sparsenmf.erb import KEYS

WEIGHTS = {
    "constant": 1.93,
    "attack": 0.86,
    "level_before": -0.82,
    "level_after": 1.71,
    "rise": 1.01,
    "level_later": 0.5,
    "attack_of_roots": -0.54,
    "nearby_attacks": -0.79,
    "distance_from_middle": -0.85,
}
SPREAD_FRAMES = 3  # the filters spread a strike over this many frames on either side

_OVERTONES = (12, 19, 24, 28, 31)  # semitones from a key to its next five partials
_SECOND = 43  # frames
_FOLLOW = 0.75  # how far the reference level follows the local loudness, from 0 to 1
_FAINT = 0.006  # of the reference level: no weaker peak is tried, and no cue tells less apart
_LAG_FRAMES = 0.15  # from the attack's centre to the strike


class Saliences(NamedTuple):
    """Keys x frames: how strongly each key sounds, and how much of it is new in the frame."""

    level: np.ndarray
    attack: np.ndarray


class Peaks(NamedTuple):
    """Parallel arrays, in order of key and time."""

    rows: np.ndarray
    frames: np.ndarray
    onsets: np.ndarray  # in frames, with a fraction
    heights: np.ndarray  # the level that the key then reaches
    cues: dict[str, np.ndarray]

    def chances(self, weights: Mapping[str, float]) -> np.ndarray:
        return expit(sum(weight * self.cues[name] for name, weight in weights.items()))


def reference_level(level: np.ndarray) -> np.ndarray:
    """For each frame, between the loudness of the second around it and the largest level."""
    loudest = level.max()
    loudness = uniform_filter1d(np.linalg.norm(level, axis=0) / loudest, _SECOND)
    return loudest * (loudness.clip(0) + 1e-4) ** _FOLLOW


def find_peaks(saliences: Saliences) -> Peaks:
    level, attack = saliences
    reference = reference_level(level)
    rows, frames = np.nonzero(attack > _FAINT * reference)

    def around(values: np.ndarray, first: int, last: int, below: int = 0) -> np.ndarray:
        """Each peak's stretch of frames, on its key or a lower one. Silence precedes the start."""
        at, row = frames[:, None] + np.arange(first, last + 1), rows[:, None] - below
        return values[row.clip(0), at.clip(0, level.shape[1] - 1)] * ((at >= 0) & (row >= 0))

    near = around(attack, -2, 2)
    is_peak = near.argmax(axis=1) == 2
    rows, frames, near = rows[is_peak], frames[is_peak], near[is_peak]
    centres = near @ np.arange(-2, 3) / near.sum(axis=1)
    onsets = frames + (centres + _LAG_FRAMES).clip(-1, 0.9)  # before its frame ends

    before = around(level, -SPREAD_FRAMES, -1).min(axis=1)
    after = around(level, 0, SPREAD_FRAMES).max(axis=1)
    levels = {
        "attack": near[:, 2],
        "level_before": before,
        "level_after": after,
        "rise": (after - before).clip(0),
        # A hammer's knock rises on many keys, but is gone at once.
        "level_later": around(level, 2 * SPREAD_FRAMES, 2 * SPREAD_FRAMES)[:, 0],
        # Of the lower keys on whose partials this one lies.
        "attack_of_roots": np.max([around(attack, -1, 1, step) for step in _OVERTONES], (0, 2)),
        # A string that still rings ripples with every other note.
        "nearby_attacks": maximum_filter1d(attack, 4 * _SECOND)[rows, frames],
    }
    cues = {name: np.log(each / reference[frames] + _FAINT) for name, each in levels.items()}
    cues["distance_from_middle"] = (2 * rows / (len(KEYS) - 1) - 1) ** 2
    cues["constant"] = np.ones(len(rows))
    return Peaks(rows, frames, onsets.clip(0), after, cues)
