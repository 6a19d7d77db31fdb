"""Compare two lists of notes by frame and, through mir_eval, by note."""

from typing import NamedTuple

import numpy as np
from mir_eval import transcription, util

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.errors import InputError
from sparsenmf.piano import scoring

ONSET_SECONDS = 0.05
OFFSET_SHARE = 0.2  # of the reference note's length, and at least ONSET_SECONDS
VELOCITY_SHARE = 0.1  # of the range of the reference's velocities

_MAX_RIVALS = 2_000


class Counts(NamedTuple):
    hits: int
    extra: int
    missed: int

    def percentages(self) -> tuple[float, float, float]:
        """Precision, recall and F."""
        precision = self.hits / max(self.hits + self.extra, 1)
        recall = self.hits / max(self.hits + self.missed, 1)
        return 100 * precision, 100 * recall, 100 * util.f_measure(precision, recall)


def frame_counts(reference: Notes, estimate: Notes) -> Counts:
    """Pitches right, extra and missed, summed over the frames of the ERBT."""
    # Nothing changes between one note's edge and the next, so each stretch is scored once.
    spans = [
        np.ceil(np.array([notes.onsets, notes.offsets]) / FRAME_SECONDS - 0.5)
        for notes in (reference, estimate)
    ]
    edges = np.unique(np.hstack(spans))
    rolls = np.zeros((2, 128, max(len(edges) - 1, 0)), bool)
    for roll, notes, span in zip(rolls, (reference, estimate), spans, strict=True):
        for start, stop, pitch in zip(*np.searchsorted(edges, span), notes.pitches, strict=True):
            roll[pitch, start:stop] = True
    return Counts(*scoring.frame_counts(rolls[0], rolls[1], np.diff(edges)).tolist())


def note_counts(
    reference: Notes, estimate: Notes, *, offsets: bool = False, velocities: bool = False
) -> Counts:
    """Notes right, extra and missed: by pitch and onset, and if asked by end and velocity too."""
    played, found = matched_notes(reference, estimate, offsets)
    hits = len(played)
    if velocities and hits:
        # The rule of mir_eval.transcription_velocity, whose own matching weighs every pair.
        true = reference.velocities[played] / max(np.ptp(reference.velocities), 1)
        line = np.column_stack([estimate.velocities[found], np.ones(hits)])
        errors = line @ np.linalg.lstsq(line, true)[0] - true
        hits = int(np.sum(np.abs(errors) < VELOCITY_SHARE))
    return Counts(hits, len(estimate) - hits, len(reference) - hits)


def matched_notes(reference: Notes, estimate: Notes, offsets: bool = False) -> np.ndarray:
    """The places of the right notes: one row in the reference, and one in the estimate."""
    onsets = np.concatenate([reference.onsets, estimate.onsets])
    ends = np.concatenate([reference.offsets, estimate.offsets])
    pitches = np.concatenate([reference.pitches, estimate.pitches])
    intervals = np.column_stack([onsets, np.maximum(ends, onsets + 1e-6)])
    hertz = util.midi_to_hz(pitches)
    # mir_eval weighs every pair of notes, so it gets only those that could match each other.
    order = np.lexsort((onsets, pitches))
    is_apart = (np.diff(pitches[order]) > 0) | (np.diff(onsets[order]) > 1.01 * ONSET_SECONDS)
    pairs = []
    for rivals in np.split(order, np.flatnonzero(is_apart) + 1):
        if len(rivals) > _MAX_RIVALS:
            raise InputError(
                f"Over {_MAX_RIVALS:,} notes of pitch {pitches[rivals[0]]} follow each other "
                f"within {ONSET_SECONDS} s. Check that a row is a note, with times in seconds."
            )
        played, found = rivals[rivals < len(reference)], rivals[rivals >= len(reference)]
        if len(played) and len(found):
            matches = transcription.match_notes(
                intervals[played],
                hertz[played],
                intervals[found],
                hertz[found],
                onset_tolerance=ONSET_SECONDS,
                offset_ratio=OFFSET_SHARE if offsets else None,
                offset_min_tolerance=ONSET_SECONDS,
            )
            pairs += [(played[one], found[other] - len(reference)) for one, other in matches]
    return np.array(pairs, int).reshape(-1, 2).T


def all_counts(reference: Notes, estimate: Notes) -> dict[str, Counts]:
    """Velocity is left out unless the reference has dynamics, since any estimate would fit."""
    counts = {
        "frame": frame_counts(reference, estimate),
        "note": note_counts(reference, estimate),
        "note+end": note_counts(reference, estimate, offsets=True),
    }
    if len(np.unique(reference.velocities)) > 1:
        for name, offsets in {"note+velocity": False, "note+end+velocity": True}.items():
            counts[name] = note_counts(reference, estimate, offsets=offsets, velocities=True)
    return counts


def onset_lag(reference: Notes, estimate: Notes) -> float:
    """The median seconds by which the estimate trails, over notes within twice the tolerance."""
    lags = [np.zeros(0)]
    for pitch in np.intersect1d(reference.pitches, estimate.pitches):
        played = np.sort(reference.onsets[reference.pitches == pitch])
        found = estimate.onsets[estimate.pitches == pitch]
        lags.append(found - played[np.searchsorted((played[:-1] + played[1:]) / 2, found)])
    near = (every := np.concatenate(lags))[np.abs(every) <= 2 * ONSET_SECONDS]
    return float(np.median(near)) if len(near) else 0.0
