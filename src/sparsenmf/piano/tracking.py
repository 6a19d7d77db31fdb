"""Follow each key's salience from the hammer's strike to the damper's fall.

A piano note may fade by 40 dB while its key is down, and be loud for some frames after the key is
up. So a note starts at a sharp rise and ends where a sharp fall begins, whatever its level.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS

_LOUDNESS_FRAMES = 43  # one second
_ATTACK_FRAMES = 3  # the filters spread a strike over this many frames on either side
_LEAD_FRAMES = 0.75  # from the strike to the steepest rise
_KNEE_FRAMES = 2  # the filters show a damper's effect this much early
_DIP_FRAMES = 6  # a key's strings beat against each other, and a dip this long is not the end
_DROP_DB = 10  # beyond free decay, for a fall to be the damper's
_PEDAL_FRAMES = 10  # keys that have sounded this long are held, not passing
_FINGERS = 5
_CHORD_FRAMES = 2.5
_OVERTONES = (12, 19, 24, 28, 31)  # semitones from a key to its next five partials
_LOUDEST_VELOCITY = 110
# Times are in frames. A note's limit is the next strike of its key.
_NOTE = np.dtype([(name, float) for name in ("key", "onset", "end", "limit", "peak")])


@dataclass(frozen=True)
class Tracker:
    strike_db: float = -22.0  # the least rise that is a note, relative to the music's loudness
    hold_db: float = -14.0  # relative to that: the level at which a note is lost
    follow: float = 0.75  # how far both thresholds follow the local loudness, from 0 to 1
    damping_db: float = 1.3  # the fastest free decay, in dB a frame at middle C
    overtone_db: float = -20.0  # a note on a partial of one struck with it must pass this share
    pedal: bool = True

    def notes(self, salience: np.ndarray) -> Notes:
        """The notes in a salience of keys x frames."""
        loudest = salience.max(initial=0)
        if not loudest > 0:
            return Notes.from_rows([])
        levels = salience / loudest
        loudness = uniform_filter1d(np.linalg.norm(levels, axis=0), _LOUDNESS_FRAMES)
        least_rise = (loudness.clip(0) + 1e-4) ** self.follow * 10 ** (self.strike_db / 20)
        lost_db = _decibels(least_rise) + self.hold_db
        keys = [
            self._follow(*each, least_rise, lost_db)
            for each in zip(KEYS.tolist(), levels, strict=True)
        ]
        keys = _without_overtones(keys, 10 ** (self.overtone_db / 20))
        if self.pedal:
            _hold_pedal(keys)
        found = np.concatenate(keys)
        # Velocity grows as the root of amplitude, which is General MIDI's curve.
        velocities = np.maximum(_LOUDEST_VELOCITY * np.sqrt(found["peak"]), 1)
        times = found["onset"] * FRAME_SECONDS, found["end"] * FRAME_SECONDS
        return Notes.from_rows(np.column_stack([*times, found["key"], velocities]))

    def _follow(
        self, key: int, level: np.ndarray, least_rise: np.ndarray, lost_db: np.ndarray
    ) -> np.ndarray:
        if level.max() <= least_rise.min():
            return np.zeros(0, _NOTE)
        starts, onsets, peaks = _strikes(level, least_rise)
        notes = np.zeros(len(starts), _NOTE)
        notes["key"], notes["onset"], notes["peak"] = key, onsets, peaks
        notes["limit"] = np.append(onsets, len(level))[1:]
        level_db = _decibels(level)
        ahead_db = _decibels(_window_max(level, 0, _DIP_FRAMES))
        slope = self.damping_db * 2 ** ((key - 60) / 24)  # short strings die away sooner
        for note, (start, stop) in zip(notes, pairwise([*starts, len(level)]), strict=True):
            # With the fastest free decay added back, the level climbs until the damper falls.
            tilt = slope * np.arange(stop - start)
            tilted, ahead = level_db[start:stop] + tilt, ahead_db[start:stop]
            is_over = ahead + tilt < np.maximum.accumulate(tilted) - _DROP_DB
            is_over |= ahead < lost_db[start:stop]
            is_over[:_ATTACK_FRAMES] = False
            knee = start + tilted[: is_over.argmax() or None].argmax()
            note["end"] = min(knee + _KNEE_FRAMES, note["limit"])
        return notes


def _decibels(level: np.ndarray) -> np.ndarray:
    return 20 * np.log10(level + 1e-6)


def _window_max(level: np.ndarray, first: int, last: int) -> np.ndarray:
    """At each frame, the largest level from ``first`` to ``last`` frames later; silence outside."""
    reach = max(-first, last)
    silence = np.zeros(reach, level.dtype)
    padded = np.concatenate([silence, level, silence])
    shifted = (padded[reach + shift :][: len(level)] for shift in range(first, last + 1))
    return reduce(np.maximum, shifted)


def _strikes(level: np.ndarray, least_rise: np.ndarray) -> tuple[np.ndarray, ...]:
    """The frame, exact time (in frames) and peak level of each strike of one key."""
    steps = np.diff(level, prepend=0).clip(0)
    peak = _window_max(level, 0, _ATTACK_FRAMES)
    rise = peak - _window_max(level, -2 * _ATTACK_FRAMES, -_ATTACK_FRAMES)
    # A hammer's knock rises on many keys, but is gone at once.
    rise = np.minimum(rise, 2 * _window_max(level, _ATTACK_FRAMES, _ATTACK_FRAMES))
    is_steepest = (steps >= _window_max(steps, 0, _ATTACK_FRAMES)) & (
        steps > _window_max(steps, -_ATTACK_FRAMES, -1)
    )
    starts = np.flatnonzero(is_steepest & (rise > least_rise))
    weights = steps.take(np.add.outer(starts, [-1, 0, 1]), mode="clip")
    onsets = starts + weights @ [-1, 0, 1] / weights.sum(axis=1) - _LEAD_FRAMES
    return starts, onsets.clip(0), peak[starts]


def _without_overtones(keys: list[np.ndarray], share: float) -> list[np.ndarray]:
    """Drop each note under ``share`` of a lower one struck with it, on whose partial it lies."""
    kept = []
    for row, notes in enumerate(keys):
        is_own = np.ones(len(notes), bool)
        for roots in (keys[row - step] for step in _OVERTONES if step <= row):
            if len(roots) and len(notes):
                first = np.searchsorted(roots["onset"], notes["onset"] - _CHORD_FRAMES)
                nearest = roots.take(first, mode="clip")
                is_apart = np.abs(nearest["onset"] - notes["onset"]) > _CHORD_FRAMES
                is_own &= is_apart | (notes["peak"] >= share * nearest["peak"])
        kept.append(notes[is_own])
    return kept


def _hold_pedal(keys: list[np.ndarray]) -> None:
    """More held keys than a hand has fingers mean pedal: a note lost among them ends with them."""
    ends = np.concatenate(keys)["end"]
    held = np.empty((len(ends), len(keys)), np.float32)
    for column, notes in zip(held.T, keys, strict=True):
        latest = np.searchsorted(notes["onset"], ends - _PEDAL_FRAMES) - 1
        column[:] = np.append(notes["end"], -np.inf)[latest]
    held[held <= ends[:, None] - _ATTACK_FRAMES] = np.nan
    is_pedalled = np.isfinite(held).sum(axis=1) > _FINGERS
    ends[is_pedalled] = np.nanmedian(held[is_pedalled], axis=1)
    releases = np.split(ends, np.cumsum([len(notes) for notes in keys])[:-1])
    for notes, release in zip(keys, releases, strict=True):
        notes["end"] = release.clip(notes["end"], notes["limit"])
