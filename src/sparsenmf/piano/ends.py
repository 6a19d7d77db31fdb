"""The cues that tell whether a note still sounds, and the end that its chances give.

A held note may fade below any threshold, and a released one is loud for some frames. So the cues
follow how its level falls, and how those of the other keys do: a lifted pedal damps them all.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from sparsenmf.piano.networks import Cues
from sparsenmf.piano.strikes import SECOND, SPREAD_FRAMES, Peaks, key_cues, reference_level

LONGEST_FRAMES = 20 * SECOND

# The ages at which a note is asked about: every frame at first, and then ever more seldom.
_AGES = np.unique(np.r_[1:64, np.geomspace(64, LONGEST_FRAMES, 120).astype(int)])
_STEPS = np.diff(_AGES, prepend=0)
_FLOOR = 3e-4  # of the largest level
_SPANS = (-24, -12, -6, -3, -1, 1, 2, 4, 7, 12, 24)
_AGE_GROUPS = {"young": (5, 20), "older": (20, 60), "old": (60, 200)}
_REACHES = {"a_step": (-2, 2), "a_hand": (-7, 7), "below": (-88, -1), "above": (1, 88)}  # semitones
_BASS_KEYS = 34  # up to F sharp below middle C
# Levels are natural logarithms.
_AUDIBLE = 4.5  # under the reference level
_FREE_FALL = 0.3  # of an undamped note, in six frames


class Moments(NamedTuple):
    """Parallel arrays: frames of each note in turn, from its onset to its key's next strike."""

    notes: np.ndarray
    frames: np.ndarray
    steps: np.ndarray  # how many frames each stands for
    cues: Cues


class _Asked(NamedTuple):
    """For each moment: its note and key, and the frames of its strike, itself and the next."""

    notes: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    frames: np.ndarray
    limits: np.ndarray

    def most_so_far(self, values: np.ndarray) -> np.ndarray:
        apart = 100.0 * self.notes  # so that no note's values reach those of the next
        return np.maximum.accumulate(values + apart) - apart


class _Levels(NamedTuple):
    sharp: np.ndarray  # keys x frames
    smooth: np.ndarray
    loudness: np.ndarray  # of each frame
    heights: np.ndarray  # of each note


def next_strikes(rows: np.ndarray, times: np.ndarray, last: float) -> np.ndarray:
    """For notes in order of key and time."""
    return np.where(np.diff(rows, append=-1) == 0, np.roll(times, -1), last)


def find_moments(level: np.ndarray, struck: Peaks) -> Moments:
    limits = next_strikes(struck.rows, struck.frames, level.shape[1])
    notes, places = np.nonzero((limits - struck.frames)[:, None] > _AGES)
    starts = struck.frames[notes]
    asked = _Asked(notes, struck.rows[notes], starts, starts + _AGES[places], limits[notes])
    sharp = np.log(level + _FLOOR)
    rising = (struck.frames + np.arange(SPREAD_FRAMES + 1)[:, None]).clip(max=level.shape[1] - 1)
    levels = _Levels(
        sharp,
        smooth=np.log(uniform_filter1d(level, 5).clip(0) + _FLOOR),
        loudness=np.log(reference_level(level)),
        heights=sharp[struck.rows, rising].max(axis=0),
    )
    cues = key_cues(asked.rows) | _own_cues(asked, levels, struck)
    cues |= _pedal_cues(asked, levels, struck) | _strike_cues(asked, struck, level.shape)
    return Moments(notes, asked.frames, _STEPS[places], cues)


def _own_cues(asked: _Asked, levels: _Levels, struck: Peaks) -> Cues:
    notes, rows, starts, frames, limits = asked
    sharp, smooth, loudness, heights = levels
    row_starts = rows * sharp.shape[1]
    last = np.maximum(limits - SPREAD_FRAMES, frames)  # before the next strike shows

    def own(values: np.ndarray, later: int = 0) -> np.ndarray:
        return values.take(row_starts + (frames + later).clip(starts + 1, last))

    now, height = own(sharp), heights[notes]
    cues = {
        "age": np.log(frames - starts),
        "seconds": np.minimum((frames - starts) / SECOND, 6),
        "time_left": np.log(np.minimum(limits - frames, 2 * SECOND)),
        "height": height - loudness[starts],
        "attack": struck.cues["attack+0"][notes],
        "chance": struck.cues["chance"][notes],
        "level": now,
        "level_to_height": now - height,
        "level_to_loudness": now - loudness[frames],
        # A key's strings beat against each other, so a short dip is not the end.
        "level_ahead": own(maximum_filter1d(sharp, 9), 4) - now,
        "level_at_next_strike": own(smooth, LONGEST_FRAMES) - now,
    }
    for later in _SPANS:
        cues[f"change{later:+}"] = own(smooth if abs(later) > 6 else sharp, later) - now
    cues["deepest_dip"] = asked.most_so_far(height - own(smooth))
    cues["steepest_brief_fall"] = asked.most_so_far(own(sharp, -1) - own(sharp, 2))
    cues["steepest_fall"] = asked.most_so_far(own(smooth, -3) - own(smooth, 4))
    return cues


def _pedal_cues(asked: _Asked, levels: _Levels, struck: Peaks) -> Cues:
    """How many keys sound, and how they fall together."""
    _, smooth, loudness, heights = levels
    frames, every = asked.frames, np.arange(len(loudness))
    latest = np.full(smooth.shape, -1)  # each key's latest note, in each frame
    latest[struck.rows, struck.frames] = np.arange(len(heights))
    latest = np.maximum.accumulate(latest, axis=1)
    ages = every - np.append(struck.frames, -LONGEST_FRAMES)[latest]
    before, after = (every - 2).clip(0), (every + 4).clip(max=every[-1])
    falls = (smooth[:, before] - smooth[:, after]).clip(-0.5, 3)
    is_held = (ages > 4) & (ages < 300) & (latest == latest[:, after])
    audible = (smooth[:, before] - loudness + _AUDIBLE).clip(0, 2) * is_held

    cues = {}
    for name, fall in {
        "shared_fall": _mean(falls, audible, _FREE_FALL),
        "bass_fall": _mean(falls[:_BASS_KEYS], audible[:_BASS_KEYS], _FREE_FALL),
        "slow_keys_fall": _mean(falls.clip(max=2 * _FREE_FALL), audible, _FREE_FALL),
    }.items():
        cues[name] = fall[frames]
        cues[f"{name}_before"] = fall.take(frames - 4, mode="clip")
        cues[f"{name}_after"] = fall.take(frames + 4, mode="clip")
        cues[f"{name}_so_far"] = asked.most_so_far(cues[name] * (frames - asked.starts > 3))
    count = np.log1p(audible.sum(axis=0))
    cues["keys_sounding"] = count[frames]
    cues["keys_sounding_after"] = count.take(frames + 12, mode="clip")
    cues["keys_sounding_at_onset"] = count[asked.starts]
    cues["fewest_keys_so_far"] = -asked.most_so_far(-uniform_filter1d(count, 5)[frames])
    cues["keys_sounding_nearby"] = uniform_filter1d(count, 4 * SECOND)[frames]
    faded = (smooth - np.append(heights, np.float32(0))[latest]).clip(-5)
    for name, (youngest, oldest) in _AGE_GROUPS.items():
        fading = _mean(faded, (ages >= youngest) & (ages < oldest), -2)
        cues[f"{name}_notes_faded"] = fading[frames]
        cues[f"{name}_notes_faded_nearby"] = uniform_filter1d(fading, 2 * SECOND)[frames]
    # The steepest falls show how quickly a damped note can die in this room.
    damped = _mean(falls.clip(0) ** 3, audible, 0)
    cues["room"] = np.log(uniform_filter1d(damped, 20 * SECOND) + 0.01)[frames]
    return cues


def _mean(values: np.ndarray, weights: np.ndarray, usual: float) -> np.ndarray:
    """Over the keys, and one more that has the usual value."""
    return ((values * weights).sum(axis=0) + usual) / (weights.sum(axis=0) + 1)


def _strike_cues(asked: _Asked, struck: Peaks, shape: tuple[int, ...]) -> Cues:
    """Later notes tell that a finger has moved on, or that the harmony has changed."""
    (keys, length), frames = shape, asked.frames
    totals = np.zeros((keys + 1, length), np.int32)  # strikes below each key, up to each frame
    totals[struck.rows + 1, struck.frames] = 1
    totals = totals.cumsum(axis=1, dtype=np.int32).cumsum(axis=0, dtype=np.int32)
    settled, soon = np.minimum(asked.starts + 2, frames), (frames + 1).clip(max=length - 1)
    cues = {}
    for name, (low, high) in _REACHES.items():
        first, last = ((asked.rows + step).clip(0, keys) * length for step in (low, high + 1))
        since = totals.take(last + soon) - totals.take(first + soon)
        since -= totals.take(last + settled) - totals.take(first + settled)
        cues[f"strikes_since_{name}"] = np.log1p(since, dtype=np.float32)
    every = np.arange(length)
    times = np.r_[-SECOND, np.unique(struck.frames), length + SECOND]
    following = np.searchsorted(times, every, "right")
    cues["since_any_strike"] = np.log1p((every - times[following - 1]).clip(max=SECOND))[frames]
    cues["until_any_strike"] = np.log((times[following] - every).clip(max=SECOND))[frames]
    return cues


def stop_frames(moments: Moments, gains: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each note, the frame after the one at which the running sum of its gains peaks."""
    stops = starts + 1
    if len(gains):
        running = np.cumsum(gains * moments.steps, dtype=float)
        firsts = np.flatnonzero(np.diff(moments.notes, prepend=-1))
        best = np.maximum.reduceat(running, firsts).repeat(np.diff(firsts, append=len(gains)))
        stops[moments.notes[running == best]] = (moments.frames + moments.steps)[running == best]
    return stops
