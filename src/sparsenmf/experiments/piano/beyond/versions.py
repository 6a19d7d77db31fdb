"""A recording as it might be at another sample rate, in another room, or on another piano."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import signal

from sparsenmf.data.demo import RATE, synthesise
from sparsenmf.data.notes import Notes

LOW_RATE = 8_000
REVERBERATION_SECONDS = 1.2
DETUNING_CENTS = -35


class Take(NamedTuple):
    audio: np.ndarray  # channels x samples
    rate: int
    notes: Notes


def original(take: Take) -> Take:
    return take


def resampled(take: Take) -> Take:
    return Take(signal.resample_poly(take.audio, LOW_RATE, take.rate, axis=1), LOW_RATE, take.notes)


def reverberated(take: Take, seconds: float = REVERBERATION_SECONDS, gain: float = 1) -> Take:
    """Add a tail of noise that falls by 60 dB. At a gain of 1 it has the direct sound's energy."""
    length = round(seconds * take.rate)
    response = np.random.default_rng(0).normal(size=length) * np.logspace(0, -3, length)
    response /= np.linalg.norm(response) / gain
    response[0] = 1
    audio = signal.oaconvolve(take.audio, response[None], axes=1)
    return take._replace(audio=audio[:, : take.audio.shape[1]])


def detuned(take: Take) -> Take:
    """The same samples played slower, so flat and a little longer."""
    return at_rate(take, round(take.rate * 2 ** (DETUNING_CENTS / 1200)))


def at_rate(take: Take, rate: int) -> Take:
    notes, stretch = take.notes, take.rate / rate
    slower = replace(notes, onsets=notes.onsets * stretch, offsets=notes.offsets * stretch)
    return Take(take.audio, rate, slower)


def synthesised(take: Take) -> Take:
    """The same notes on the demo's piano."""
    return Take(synthesise(take.notes, take.audio.shape[1] / take.rate)[None], RATE, take.notes)


VERSIONS: dict[str, Callable[[Take], Take]] = {
    alter.__name__: alter for alter in (original, resampled, reverberated, detuned, synthesised)
}
