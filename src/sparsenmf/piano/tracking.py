"""Turn each key's salience into notes: where they start, where they end, and how loud they are."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.piano import ends
from sparsenmf.piano.limits import CONFIDENCE
from sparsenmf.piano.networks import Network, Networks, shipped_networks
from sparsenmf.piano.strikes import SECOND, Peaks, Saliences, find_peaks

# A frame raises the frame F if its chance of being right is over half of that F.
_SOUNDING_CHANCE = 0.43
# Cues take far more memory than saliences, so a long recording is tracked in blocks.
_BLOCK_FRAMES = 12_000
_CONTEXT_FRAMES = 15 * SECOND


@dataclass(frozen=True)
class Tracker:
    confidence: float = CONFIDENCE
    networks: Networks = field(default_factory=shipped_networks)

    def notes(self, saliences: Saliences) -> Notes:
        loudest = saliences.level.max(initial=0)
        if not loudest > 0:
            return Notes.from_rows([])
        length, found = saliences.level.shape[1], []
        for start in range(0, length, _BLOCK_FRAMES):
            first, stop = max(start - _CONTEXT_FRAMES, 0), start + _BLOCK_FRAMES
            last = stop + ends.LONGEST_FRAMES + _CONTEXT_FRAMES
            block = saliences.scaled(loudest, slice(first, last))
            struck = likely(find_peaks(block), self.networks.strike, self.confidence)
            rows = self._rows(block.level, struck)
            rows[:, :2] += first
            found.append(rows[(struck.frames >= start - first) & (struck.frames < stop - first)])
        rows = np.concatenate(found)
        rows[:, :2] *= FRAME_SECONDS
        return Notes.from_rows(rows)

    def _rows(self, level: np.ndarray, struck: Peaks) -> np.ndarray:
        """Onset and end in frames, pitch and velocity."""
        moments = ends.find_moments(level, struck)
        gains = expit(self.networks.sounding(moments.cues)) - _SOUNDING_CHANCE
        stops = ends.stop_frames(moments, gains, struck.frames)
        limits = ends.next_strikes(struck.rows, struck.onsets, level.shape[1])
        stops = np.where(stops + 1 > limits, limits, stops)
        velocities = self.networks.velocity(struck.cues).round().clip(1, 127)
        return np.column_stack([struck.onsets, stops, KEYS[struck.rows], velocities])


def likely(peaks: Peaks, strike: Network, confidence: float) -> Peaks:
    """The peaks that are notes, with their chance as one more cue."""
    chances = expit(strike(peaks.cues))
    return peaks._replace(cues=peaks.cues | {"chance": chances}).only(chances >= confidence)
