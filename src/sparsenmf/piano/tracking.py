"""Follow each key's salience from the hammer's strike to the damper's fall.

A piano note may fade by 40 dB while its key is down, and be loud for some frames after the key is
up. So a note starts at a strike and ends where a sharp fall begins, whatever its level.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.piano import strikes
from sparsenmf.piano.limits import CONFIDENCE
from sparsenmf.piano.strikes import SPREAD_FRAMES, Saliences

_KNEE_FRAMES = 2  # the filters show a damper's effect this much early
_DROP_DB = 10  # beyond free decay, for a fall to be the damper's
_LOST_DB = -36  # relative to the reference level: a fainter note cannot be followed
_PEDAL_FRAMES = 10  # keys that have sounded this long are held, not passing
_FINGERS = 5
_LOUDEST_VELOCITY = 110
# Times are in frames. A note's limit is the next strike of its key.
_NOTE = np.dtype(
    [("frame", int), *((name, float) for name in ("key", "onset", "end", "limit", "peak"))]
)


@dataclass(frozen=True)
class Tracker:
    confidence: float = CONFIDENCE
    damping_db: float = 1.3  # the fastest free decay, in dB a frame at middle C
    pedal: bool = True
    weights: Mapping[str, float] = field(default_factory=strikes.WEIGHTS.copy)

    def notes(self, saliences: Saliences) -> Notes:
        loudest = saliences.level.max(initial=0)
        if not loudest > 0:
            return Notes.from_rows([])
        peaks = strikes.find_peaks(saliences)
        struck = np.zeros(len(peaks.rows), _NOTE)
        struck["key"], struck["peak"] = KEYS[peaks.rows], peaks.heights / loudest
        struck["frame"], struck["onset"] = peaks.frames, peaks.onsets
        struck = struck[peaks.chances(self.weights) >= self.confidence]
        keys = np.split(struck, np.searchsorted(struck["key"], KEYS[1:]))
        lost_db = _decibels(strikes.reference_level(saliences.level) / loudest) + _LOST_DB
        for notes, level in zip(keys, saliences.level, strict=True):
            if len(notes):
                self._find_ends(notes, _decibels(level / loudest), lost_db)
        if self.pedal:
            _hold_pedal(keys)
        found = np.concatenate(keys)
        # Velocity grows as the root of amplitude, which is General MIDI's curve.
        velocities = np.maximum(_LOUDEST_VELOCITY * np.sqrt(found["peak"]), 1)
        times = found["onset"] * FRAME_SECONDS, found["end"] * FRAME_SECONDS
        return Notes.from_rows(np.column_stack([*times, found["key"], velocities]))

    def _find_ends(self, notes: np.ndarray, level_db: np.ndarray, lost_db: np.ndarray) -> None:
        """For the notes of one key, in place."""
        notes["limit"] = np.append(notes["onset"], len(level_db))[1:]
        # A key's strings beat against each other, so a short dip is not the end.
        padded = np.pad(level_db, (0, 2 * SPREAD_FRAMES), constant_values=-np.inf)
        ahead_db = sliding_window_view(padded, len(level_db)).max(axis=0)
        slope = self.damping_db * 2 ** ((notes["key"][0] - 60) / 24)  # short strings die sooner
        for note, (start, stop) in zip(
            notes, pairwise([*notes["frame"], len(level_db)]), strict=True
        ):
            # With the fastest free decay added back, the level climbs until the damper falls.
            tilt = slope * np.arange(stop - start)
            tilted, ahead = level_db[start:stop] + tilt, ahead_db[start:stop]
            is_over = ahead + tilt < np.maximum.accumulate(tilted) - _DROP_DB
            is_over |= ahead < lost_db[start:stop]
            is_over[:SPREAD_FRAMES] = False
            knee = start + tilted[: is_over.argmax() or None].argmax()
            note["end"] = min(knee + _KNEE_FRAMES, note["limit"])


def _decibels(level: np.ndarray) -> np.ndarray:
    return 20 * np.log10(level + 1e-6)


def _hold_pedal(keys: list[np.ndarray]) -> None:
    """More held keys than a hand has fingers mean pedal: a note lost among them ends with them."""
    ends = np.concatenate(keys)["end"]
    held = np.empty((len(ends), len(keys)), np.float32)
    for column, notes in zip(held.T, keys, strict=True):
        latest = np.searchsorted(notes["onset"], ends - _PEDAL_FRAMES) - 1
        column[:] = np.append(notes["end"], -np.inf)[latest]
    held[held <= ends[:, None] - SPREAD_FRAMES] = np.nan
    is_pedalled = np.isfinite(held).sum(axis=1) > _FINGERS
    ends[is_pedalled] = np.nanmedian(held[is_pedalled], axis=1)
    releases = np.split(ends, np.cumsum([len(notes) for notes in keys])[:-1])
    for notes, release in zip(keys, releases, strict=True):
        notes["end"] = release.clip(notes["end"], notes["limit"])
