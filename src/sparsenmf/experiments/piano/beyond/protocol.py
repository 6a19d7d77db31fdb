"""Choose a threshold on the development pieces, and only then score the test pieces."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.errors import InputError
from sparsenmf.piano.comparison import note_counts
from sparsenmf.piano.scoring import above, f_measure, frame_counts
from sparsenmf.piano.tracking import Tracker
from sparsenmf.piano.truth import piano_roll


class Detector(NamedTuple):
    notes: Callable[[np.ndarray, float], Notes]  # from a salience and a threshold in dB
    thresholds_db: Iterable[float]


class Score(NamedTuple):
    f_test_pct: float
    f_development_pct: float
    note_f_test_pct: float
    threshold_db: float


def thresholded(salience: np.ndarray, gamma_db: float) -> Notes:
    """The paper's rule, with each run of frames over the threshold taken as a note."""
    roll = above(salience, gamma_db)
    rows, edges = np.nonzero(np.diff(roll, prepend=False, append=False))
    times = edges.reshape(-1, 2) * FRAME_SECONDS
    return Notes.from_rows(np.column_stack([times, KEYS[rows[::2]], np.ones(len(times))]))


PAPER_RULE = Detector(thresholded, np.arange(-50, -9.9, 0.5))


def tracked(tracker: Tracker, thresholds_db: Iterable[float] = range(-32, -13, 2)) -> Detector:
    return Detector(
        lambda salience, level: replace(tracker, strike_db=level).notes(salience), thresholds_db
    )


def split(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """Indices of the development pieces (by name, every third from the first) and of the rest."""
    if len(names) < 2:
        raise InputError(
            "The beyond target needs a piano piece for development and another for testing. "
            "Give at least two, or leave piano out of `papers`."
        )
    order = sorted(range(len(names)), key=names.__getitem__)
    return order[::3], [index for place, index in enumerate(order) if place % 3]


def score(saliences: Sequence[np.ndarray], played: dict[str, Notes], detector: Detector) -> Score:
    """Pooled F. ``played`` has each piece's true notes, in the order of ``saliences``."""
    development, test = split(list(played))
    truths, lengths = list(played.values()), [salience.shape[1] for salience in saliences]
    rolls = list(map(piano_roll, truths, lengths))

    def detect(pieces: list[int], threshold: float) -> dict[int, Notes]:
        return {piece: detector.notes(saliences[piece], threshold) for piece in pieces}

    def frame_f(found: dict[int, Notes]) -> float:
        counts = [
            frame_counts(rolls[at], piano_roll(notes, lengths[at])) for at, notes in found.items()
        ]
        return float(f_measure(np.sum(counts, axis=0)))

    swept = {level: frame_f(detect(development, level)) for level in detector.thresholds_db}
    threshold = max(swept, key=swept.__getitem__)
    found = detect(test, threshold)
    onsets = np.sum([note_counts(truths[piece], notes) for piece, notes in found.items()], axis=0)
    return Score(frame_f(found), swept[threshold], float(f_measure(onsets)), float(threshold))
