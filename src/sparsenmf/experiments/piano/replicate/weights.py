"""Fit the weights of piano/strikes.py to recordings whose notes are known."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.experiments.piano.beyond.detection import load_pieces, played_notes
from sparsenmf.experiments.piano.beyond.learning import learn_saliences, spectrograms
from sparsenmf.experiments.piano.beyond.protocol import Piece, choose, score, tracked
from sparsenmf.files import write_tsv
from sparsenmf.piano.comparison import ONSET_SECONDS, onset_lag
from sparsenmf.piano.self_training import WARY, Learner
from sparsenmf.piano.strikes import WEIGHTS, Peaks, find_peaks
from sparsenmf.piano.tracking import Tracker
from sparsenmf.pipeline.stamps import Output


def are_notes(peaks: Peaks, played: Notes) -> np.ndarray:
    """Whether each peak is the strongest near a true onset, once the labels' lag is taken out."""
    seconds, pitches, strengths = (
        peaks.onsets * FRAME_SECONDS,
        KEYS[peaks.rows],
        peaks.cues["attack"],
    )
    strongest = np.argsort(-strengths)[: len(played)]
    clear = Notes(seconds[strongest], seconds[strongest], pitches[strongest], pitches[strongest])
    seconds = seconds - onset_lag(played, clear)
    is_note = np.zeros(len(seconds), bool)
    for onset, pitch in zip(played.onsets, played.pitches, strict=True):
        near = np.flatnonzero((pitches == pitch) & (np.abs(seconds - onset) <= ONSET_SECONDS))
        if len(near):
            is_note[near[strengths[near].argmax()]] = True
    return is_note


def fit_weights(pieces: Iterable[Piece]) -> dict[str, float]:
    cues, truths = [], []
    for saliences, played in (piece for piece in pieces if piece.saliences.level.any()):
        peaks = find_peaks(saliences)
        cues.append(np.column_stack([peaks.cues[name] for name in WEIGHTS]))
        truths.append(are_notes(peaks, played))
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False)
    model.fit(np.vstack(cues), np.concatenate(truths))
    return dict(zip(WEIGHTS, model.coef_[0].round(2).tolist(), strict=True))


def _development(saliences: list[Path], truths: list[Path], names: list[str]) -> list[Piece]:
    corpora = map(load_pieces, saliences, truths)
    return [piece for pieces in corpora for name, piece in pieces.items() if name in names]


def refit(saliences: list[Path], truths: list[Path], table: Output, development: list[str]) -> None:
    """The shipped weights taught the atoms behind these saliences, so this is the next round."""
    fitted = fit_weights(_development(saliences, truths, development))
    write_tsv(
        pd.DataFrame({"shipped": WEIGHTS, "refitted": fitted}).reset_index(names="cue"), table
    )


def hold_out(
    saliences: list[Path],
    truths: list[Path],
    matrix: Path,
    truth: Path,
    scores: Output,
    development: list[str],
    seed: int,
) -> None:
    """Learn and transcribe one corpus, with the weights and confidence that the others give."""
    others = _development(saliences, truths, development)
    tracker = Tracker(weights=fit_weights(others))
    confidence = choose(others, tracked(tracker))
    print(f"confidence {confidence}, weights {tracker.weights}")
    learner = Learner(teacher=replace(WARY, weights=tracker.weights))
    pairs = zip(
        played_notes(truth).items(),
        learn_saliences(spectrograms(matrix), learner, seed),
        strict=True,
    )
    pieces = {name: Piece(found, played) for (name, played), found in pairs}
    write_tsv(score(pieces, development, tracked(tracker, [confidence])), scores)
