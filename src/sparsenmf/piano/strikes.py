"""Find where hammers may strike: each peak of a key's attack, with the cues that tell a note.

Saliences come scaled to a largest level of 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from sparsenmf.erb import KEYS
from sparsenmf.piano.networks import Cues

SPREAD_FRAMES = 3  # the filters spread a strike over this many frames on either side
SECOND = 43  # frames

_FOLLOW = 0.75  # how far the reference level follows the local loudness, from 0 to 1
_FAINT = 0.003  # of the reference level: no weaker peak is tried, and no cue tells less apart
_LAG_FRAMES = 0.15  # from the attack's centre to the strike
_LEVEL_FRAMES = (-10, -5, -3, -2, -1, 0, 1, 2, 3, 4, 6, 9, 14, 22)
_ATTACK_FRAMES = (-3, -2, -1, 0, 1, 2, 3)
# Semitones to the keys that share partials with this one, and to its neighbours.
_OCTAVES_AND_TWELFTHS = (-24, -19, -12, 12, 19, 24)
_OTHER_RELATIVES = (-36, -31, -28, -7, -5, -2, -1, 1, 2, 5, 7)
_MARGIN = 36  # keys and frames of silence around the saliences, for the cues to reach into


class Saliences(NamedTuple):
    """Keys x frames: how strongly each key sounds, and how much of it is new in the frame."""

    level: np.ndarray
    attack: np.ndarray

    def scaled(self, loudest: float, frames: slice = slice(None)) -> "Saliences":
        return Saliences(*((each[:, frames] / loudest).astype(np.float32) for each in self))


class Peaks(NamedTuple):
    """Parallel arrays, in order of key and time."""

    rows: np.ndarray
    frames: np.ndarray
    onsets: np.ndarray  # in frames, with a fraction
    cues: Cues

    def only(self, chosen: np.ndarray) -> "Peaks":
        cues = {name: values[chosen] for name, values in self.cues.items()}
        return Peaks(self.rows[chosen], self.frames[chosen], self.onsets[chosen], cues)


def reference_level(level: np.ndarray) -> np.ndarray:
    """For each frame, between the loudness of the second around it and the largest level."""
    loudness = uniform_filter1d(np.linalg.norm(level, axis=0), SECOND)
    return (loudness.clip(0) + 1e-4) ** _FOLLOW


def find_peaks(saliences: Saliences) -> Peaks:
    reference = reference_level(saliences.level)
    level, attack = (np.pad(each, _MARGIN) for each in saliences)
    inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    is_peak = (attack == maximum_filter1d(attack, 5)) & (attack > np.roll(attack, 1, axis=1))
    rows, frames = np.nonzero(is_peak[inner] & (saliences.attack > _FAINT * reference))
    places = np.ravel_multi_index((rows + _MARGIN, frames + _MARGIN), level.shape)

    def at(values: np.ndarray, later: int = 0, higher: int = 0) -> np.ndarray:
        return values.take(places + (later + higher * level.shape[1]))

    near = np.array([at(attack, later) for later in range(-2, 3)])
    centres = np.arange(-2, 3) @ near / near.sum(axis=0)
    onsets = frames + (centres + _LAG_FRAMES).clip(-1, 0.9)  # before its frame ends

    levels = {f"level{later:+}": at(level, later) for later in _LEVEL_FRAMES}
    levels |= {f"attack{later:+}": at(attack, later) for later in _ATTACK_FRAMES}
    brief_attack, reached = maximum_filter1d(attack, 3), maximum_filter1d(level, 3)
    levels["rise"] = (at(reached, 2) - np.minimum(at(level, -2), at(level, -3))).clip(0)
    for step in _OCTAVES_AND_TWELFTHS + _OTHER_RELATIVES:
        levels[f"key{step:+}_attack"] = at(brief_attack, 0, step)
    for step in _OCTAVES_AND_TWELFTHS:
        for later in (-3, 2, 8):
            levels[f"key{step:+}_level{later:+}"] = at(level, later, step)
    # A string that still rings ripples with every other note, whereas repeats are alike.
    for span in (9, 29):
        strongest = maximum_filter1d(attack, span)
        levels[f"attack_in_{span}_before"] = at(strongest, -SPREAD_FRAMES - span // 2)
        levels[f"attack_in_{span}_after"] = at(strongest, SPREAD_FRAMES + span // 2)
    for seconds in (4, 20):
        levels[f"attack_in_{seconds}_s"] = at(maximum_filter1d(attack, seconds * SECOND))
    # A hammer's knock rises on many keys at once.
    all_attacks = attack.sum(axis=0)
    for later in range(-2, 3):
        levels[f"all_attacks{later:+}"] = all_attacks[frames + _MARGIN + later]
    levels["attack_below"] = at(np.maximum.accumulate(brief_attack), 0, -1)
    levels["attack_above"] = at(np.maximum.accumulate(brief_attack[::-1])[::-1].copy(), 0, 1)
    local = reference[frames]
    cues = {name: np.log(values / local + _FAINT) for name, values in levels.items()}
    cues["loudness"] = np.log(local)
    return Peaks(rows, frames, onsets.clip(0), cues | key_cues(rows))


def key_cues(rows: np.ndarray) -> Cues:
    place = (2 * rows / (len(KEYS) - 1) - 1).astype(np.float32)
    return {"key": place, "key_squared": place**2}
