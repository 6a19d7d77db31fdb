"""The job that turns a corpus's development pieces into saliences, for the tracker to learn from.

Each piece gives four excerpts. Three are altered, to stand in for pianos and rooms that we lack.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import fft

from sparsenmf.data.audio import read_audio
from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.experiments.piano.beyond.altering import heard
from sparsenmf.experiments.piano.beyond.learning import learn_saliences
from sparsenmf.experiments.piano.beyond.versions import (
    VERSIONS,
    Take,
    at_rate,
    reverberated,
    synthesised,
)
from sparsenmf.files import save_arrays
from sparsenmf.piano.self_training import Learner
from sparsenmf.pipeline.stamps import Output


def as_recorded(take: Take, random: np.random.Generator) -> Take:
    return take


def larger_in_a_hall(take: Take, random: np.random.Generator) -> Take:
    seconds, decibels = random.uniform([0.5, -12], [2.2, 0])
    return reverberated(_transposed(take, 0.9), seconds, 10 ** (decibels / 20))


def smaller_and_coloured(take: Take, random: np.random.Generator) -> Take:
    """With a gain of its own in each octave, over pink noise."""
    take = _transposed(take, 1.125)
    length = take.audio.shape[1]
    size = fft.next_fast_len(length, real=True)
    hertz = fft.rfftfreq(size, 1 / take.rate).clip(30)
    gains = 10 ** (np.interp(np.log2(hertz), np.arange(5, 15), random.normal(0, 4, 10)) / 20)
    noise = fft.irfft(fft.rfft(random.normal(size=size)) / np.sqrt(hertz), size)
    noise *= take.audio.std() / noise.std() * 10 ** (random.uniform(-50, -25) / 20)
    audio = fft.irfft(fft.rfft(take.audio, size) * gains, size) + noise
    return take._replace(audio=audio[:, :length])


def dry_and_bright(take: Take, random: np.random.Generator) -> Take:
    """Like a digital piano with no room, whose notes stop at once."""
    return synthesised(take)


# Where each one's excerpt starts, as a share of the piece, and its length in seconds.
ALTERATIONS = {
    as_recorded: (0, 60),
    larger_in_a_hall: (1 / 3, 60),
    smaller_and_coloured: (2 / 3, 60),
    dry_and_bright: (1 / 2, 15),
}


def _transposed(take: Take, speed: float) -> Take:
    take = at_rate(take, round(speed * take.rate))
    pitches = take.notes.pitches + round(12 * np.log2(speed))
    return take._replace(notes=replace(take.notes, pitches=pitches))


def _excerpt(take: Take, share: float, seconds: int) -> Take:
    """From that share of the way through. A note that already sounds starts with it."""
    first = round(share * take.audio.shape[1])
    audio = take.audio[:, first : first + seconds * take.rate]
    rows = np.array(take.notes.rows(), float).reshape(-1, 4)
    rows[:, :2] = (rows[:, :2] - first / take.rate).clip(0, audio.shape[1] / take.rate)
    return Take(audio, take.rate, Notes.from_rows(rows[rows[:, 0] < rows[:, 1]]))


def _excerpts(audio: Path, labels: Path, version: str) -> Iterator[tuple[np.ndarray, Notes]]:
    """One spectrogram for each alteration, with its notes."""
    whole = Take(*read_audio(audio), read_notes(labels))
    random = np.random.default_rng(whole.audio.shape[1])
    for alter, place in ALTERATIONS.items():
        take = alter(VERSIONS[version](_excerpt(whole, *place)), random)
        yield heard(take), take.notes


def prepare(
    audio: list[Path], labels: list[Path], lessons: Output, version: str, seed: int
) -> None:
    """The file serves as both salience and truth. Each alteration learns atoms of its own."""
    pieces = (_excerpts(*files, version) for files in zip(audio, labels, strict=True))
    saliences, rows = [], []
    names: list[str] = []
    for alter, group in zip(ALTERATIONS, zip(*pieces, strict=True), strict=True):
        bins = min(len(spectrogram) for spectrogram, _ in group)
        saliences += learn_saliences([each[:bins] for each, _ in group], Learner(), seed)
        for place, (_, notes) in enumerate(group):
            rows += [(len(names), *row) for row in notes.rows()]
            names.append(f"{alter.__name__}/{place}")
    level, attack = np.concatenate(saliences, axis=2)
    bounds = np.cumsum([0, *(each.level.shape[1] for each in saliences)])
    notes = np.array(rows, float).reshape(-1, 5)
    save_arrays(lessons, salience=level, attack=attack, bounds=bounds, notes=notes, pieces=names)
