"""Cut a piano roll into notes, with onsets where a key's salience rises fastest."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS

_ATTACK_FRAMES = 5  # a filter's window lets a note be heard this long before it is struck
_RESTRIKE_GAIN = 1.8  # over the level just before, for a sounding key to count as struck again
_RESTRIKE_SHARE = 0.3  # of the loudest that the key gets while it sounds
_BLIP_FRAMES = 6
_BLIP_SHARE = 0.3  # a key this brief and this faint beside another is that one's attack noise
_LOUDEST_VELOCITY = 110


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The start and stop of each stretch of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def roll_to_notes(roll: np.ndarray, salience: np.ndarray) -> Notes:
    """Notes from a roll and its salience, both keys x frames.

    Velocity grows as the root of salience, which is General MIDI's curve, up to the loudest note.
    """
    loudest = salience.max(where=roll, initial=0) or 1
    nearby = maximum_filter1d(salience.max(axis=0), 2 * _ATTACK_FRAMES - 1)
    rows = []
    for key, down, level in zip(KEYS, roll, salience, strict=True):
        padded = np.pad(level, (2, 1))
        rise = padded[3:] + padded[2:-1] - padded[1:-2] - padded[:-3]  # at each frame's start
        for start, stop in runs(down):
            is_faint = level[start:stop].max() < _BLIP_SHARE * nearby[start:stop].max()
            if is_faint and stop - start <= _BLIP_FRAMES:
                continue
            first = start + int(rise[start : min(start + _ATTACK_FRAMES, stop)].argmax())
            again = first + _restrikes(level[first:stop], rise[first:stop])
            for onset, offset in pairwise([first, *again, stop]):
                velocity = _LOUDEST_VELOCITY * np.sqrt(level[onset:offset].max() / loudest)
                rows.append((onset * FRAME_SECONDS, offset * FRAME_SECONDS, key, max(velocity, 1)))
    return Notes.from_rows(rows)


def _restrikes(level: np.ndarray, rise: np.ndarray) -> np.ndarray:
    frames = np.flatnonzero(rise == maximum_filter1d(rise, 2 * _ATTACK_FRAMES - 1))
    frames = frames[(frames >= _ATTACK_FRAMES) & (frames < len(level) - 2)]
    before = np.maximum(level[frames - 3], level[frames - 4])
    after = np.minimum(level[frames + 1], level[frames + 2])
    return frames[(after > _RESTRIKE_GAIN * before) & (after > _RESTRIKE_SHARE * level.max())]
