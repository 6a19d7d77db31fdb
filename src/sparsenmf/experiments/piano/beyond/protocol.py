"""Choose a threshold on the development pieces, and only then score the test pieces."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.piano.comparison import note_counts, onset_lag
from sparsenmf.piano.scoring import above, f_measure, frame_counts
from sparsenmf.piano.strikes import Saliences
from sparsenmf.piano.tracking import Tracker
from sparsenmf.piano.truth import piano_roll

# The columns of each measure's hits, false alarms and misses.
COUNTS = {
    measure: [f"{measure}_{count}" for count in ("tp", "fp", "fn")]
    for measure in ("frame", "note", "aligned_note", "note_end")
}


class Piece(NamedTuple):
    saliences: Saliences
    played: Notes


class Detector(NamedTuple):
    notes: Callable[[Saliences, float], Notes]
    setting: str  # the name of its second argument
    values: Iterable[float]
    heeds_notes: bool  # the setting is chosen by note F as well as by frame F


def thresholded(salience: np.ndarray, gamma_db: float) -> Notes:
    """The paper's rule, with each run of frames over the threshold taken as a note."""
    roll = above(salience, gamma_db)
    rows, edges = np.nonzero(np.diff(roll, prepend=False, append=False))
    times = edges.reshape(-1, 2) * FRAME_SECONDS
    return Notes.from_rows(np.column_stack([times, KEYS[rows[::2]], np.ones(len(times))]))


PAPER_RULE = Detector(
    lambda saliences, gamma_db: thresholded(saliences.level, gamma_db),
    "threshold_db",
    np.arange(-50, -9.9, 0.5),
    heeds_notes=False,
)


def tracked(tracker: Tracker, values: Iterable[float] = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)) -> Detector:
    def notes(saliences: Saliences, confidence: float) -> Notes:
        return replace(tracker, confidence=confidence).notes(saliences)

    return Detector(notes, "confidence", values, heeds_notes=True)


def _frame_counts(piece: Piece, found: Notes) -> np.ndarray:
    frames = piece.saliences.level.shape[1]
    return frame_counts(piano_roll(piece.played, frames), piano_roll(found, frames))


def count(piece: Piece, found: Notes) -> dict[str, int]:
    """The aligned notes are scored with the labels moved by the median lag of the found ones.

    A note that outlasts the excerpt ends with it.
    """
    played, seconds = piece.played, piece.saliences.level.shape[1] * FRAME_SECONDS
    moved = (played.onsets + onset_lag(played, found)).clip(0)
    counts: dict[str, Iterable[int]] = {
        "frame": _frame_counts(piece, found),
        "note": note_counts(played, found),
        "aligned_note": note_counts(replace(played, onsets=moved), found),
        "note_end": note_counts(
            replace(played, offsets=played.offsets.clip(max=seconds)), found, offsets=True
        ),
    }
    return {name: n for key in COUNTS for name, n in zip(COUNTS[key], counts[key], strict=True)}


def choose(development: Iterable[Piece], detector: Detector) -> float:
    pieces = list(development)

    def merit(value: float) -> float:
        pairs = [(piece, detector.notes(piece.saliences, value)) for piece in pieces]
        frames = f_measure(np.sum([_frame_counts(*pair) for pair in pairs], axis=0))
        if not detector.heeds_notes:
            return float(frames)
        notes = [note_counts(piece.played, found) for piece, found in pairs]
        return float(frames + f_measure(np.sum(notes, axis=0)))

    return float(max(detector.values, key=merit))


def score(
    pieces: Mapping[str, Piece], development: Container[str], detector: Detector
) -> pd.DataFrame:
    """One row of counts a piece, at the setting that is best on the development pieces."""
    value = choose((piece for name, piece in pieces.items() if name in development), detector)
    return pd.DataFrame(
        {"piece": name, "is_test": name not in development, detector.setting: value}
        | count(piece, detector.notes(piece.saliences, value))
        for name, piece in pieces.items()
    )
