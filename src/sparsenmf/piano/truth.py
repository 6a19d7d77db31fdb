"""Turn notes into the frames in which they sound."""

import numpy as np

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS


def piano_roll(notes: Notes, frames: int) -> np.ndarray:
    """Keys x frames, true where a frame's centre lies in a note's [onset, offset).

    Notes beyond the piano's 88 keys are left out.
    """
    middles = (np.arange(frames) + 0.5) * FRAME_SECONDS
    starts, stops = np.searchsorted(middles, [notes.onsets, notes.offsets])
    roll = np.zeros((len(KEYS), frames), bool)
    for start, stop, pitch in zip(starts, stops, notes.pitches, strict=True):
        if KEYS[0] <= pitch <= KEYS[-1]:
            roll[pitch - KEYS[0], start:stop] = True
    return roll
