"""Fit the networks of piano/networks.py to saliences whose notes are known."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.experiments.piano.beyond.detection import load_pieces, played_notes
from sparsenmf.experiments.piano.beyond.learning import learn_saliences, spectrograms
from sparsenmf.experiments.piano.beyond.protocol import Piece, score, tracked
from sparsenmf.files import write_tsv
from sparsenmf.piano.comparison import ONSET_SECONDS, onset_lag
from sparsenmf.piano.ends import find_moments
from sparsenmf.piano.limits import CONFIDENCE
from sparsenmf.piano.networks import Cues, Network, Networks
from sparsenmf.piano.self_training import WARY, Learner
from sparsenmf.piano.strikes import Peaks, find_peaks
from sparsenmf.piano.tracking import Tracker, likely
from sparsenmf.piano.truth import piano_roll
from sparsenmf.pipeline.stamps import Output

_UNITS = 24
_BATCH = 512
_SCHEDULE = ((8e-3, 5), (2e-3, 2), (4e-4, 1))  # Adam's step size, and the passes made with it
_FEWEST_STEPS = 100  # in a pass, so few examples come in small batches
_MOMENTS_A_PIECE = 6_000

Examples = tuple[Cues, np.ndarray]  # and the right answer for each


def fit_network(examples: Iterable[Examples], model: Any, penalty: float) -> Network:
    cues, truths = zip(*examples, strict=True)
    names, answers = list(cues[0]), np.concatenate(truths)
    inputs = np.hstack([np.array([each[name] for name in names], np.float32) for each in cues]).T
    means, spreads = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    inputs = np.ascontiguousarray((inputs - means) / spreads)
    centre, scale = (answers.mean(), answers.std() + 1e-3) if model is MLPRegressor else (0, 1)
    batch = int(np.clip(len(answers) // _FEWEST_STEPS, 1, _BATCH))
    fit = model(hidden_layer_sizes=[_UNITS], alpha=penalty, batch_size=batch, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for step, passes in _SCHEDULE:
            fit.set_params(learning_rate_init=step, max_iter=passes, warm_start=True)
            fit.fit(inputs, ((answers - centre) / scale).astype(np.float32))
    hidden = fit.coefs_[0] / spreads[:, None]
    weights = np.vstack([hidden, fit.intercepts_[0] - means @ hidden, scale * fit.coefs_[1].T])
    # One more unit is always on, and carries the output's bias.
    constant = np.r_[np.zeros(len(names)), 1, centre + scale * fit.intercepts_[1]]
    return Network(names, np.column_stack([weights, constant]).astype(np.float32))


def aligned(played: Notes, peaks: Peaks) -> Notes:
    """The labels, moved by their median lag behind the strongest peaks."""
    strongest = np.argsort(-peaks.cues["attack+0"])[: len(played)]
    seconds, pitches = peaks.onsets[strongest] * FRAME_SECONDS, KEYS[peaks.rows[strongest]]
    lag = onset_lag(played, Notes(seconds, seconds, pitches, pitches))
    return replace(played, onsets=played.onsets + lag, offsets=played.offsets + lag)


def true_velocities(peaks: Peaks, played: Notes) -> np.ndarray:
    """For the strongest peak near each true onset, that note's velocity. Other peaks get 0."""
    seconds, pitches = peaks.onsets * FRAME_SECONDS, KEYS[peaks.rows]
    velocities = np.zeros(len(seconds))
    for onset, _, pitch, velocity in played.rows():
        near = np.flatnonzero((pitches == pitch) & (np.abs(seconds - onset) <= ONSET_SECONDS))
        if len(near):
            velocities[near[peaks.cues["attack+0"][near].argmax()]] = max(velocity, 1)
    return velocities


def _sounding(level: np.ndarray, struck: Peaks, played: Notes) -> Examples:
    moments = find_moments(level, struck)
    is_down = piano_roll(played, level.shape[1])[struck.rows[moments.notes], moments.frames]
    chosen = np.random.default_rng(0).permutation(len(is_down))[:_MOMENTS_A_PIECE]
    return {name: values[chosen] for name, values in moments.cues.items()}, is_down[chosen]


def fit_networks(pieces: Iterable[Piece]) -> Networks:
    """Ends are learnt from the notes that the fitted strikes give, false ones included."""
    lessons = []
    for saliences, played in (piece for piece in pieces if piece.saliences.level.any()):
        scaled = saliences.scaled(saliences.level.max())
        peaks = find_peaks(scaled)
        played = aligned(played, peaks)
        lessons.append((scaled.level, peaks, played, true_velocities(peaks, played)))
    strikes = ((peaks.cues, true > 0) for _, peaks, _, true in lessons)
    strike = fit_network(strikes, MLPClassifier, 0.03)
    moments = (
        _sounding(level, likely(peaks, strike, CONFIDENCE), played)
        for level, peaks, played, _ in lessons
    )
    notes = ((peaks.only(true > 0).cues, true[true > 0]) for _, peaks, _, true in lessons)
    return Networks(
        strike, fit_network(moments, MLPClassifier, 0.03), fit_network(notes, MLPRegressor, 1)
    )


def _fitted_to(lessons: Sequence[Path]) -> Networks:
    return fit_networks(piece for file in lessons for piece in load_pieces(file, file).values())


def refit(lessons: list[Path], table: Output) -> None:
    """The shipped weights taught the atoms behind these saliences, so this is the next round."""
    _fitted_to(lessons).save(table)


def hold_out(
    lessons: list[Path],
    matrix: Path,
    truth: Path,
    scores: Output,
    development: list[str],
    seed: int,
) -> None:
    """Learn and transcribe one corpus, with the networks that the others give."""
    networks = _fitted_to(lessons)
    learner = Learner(teacher=replace(WARY, networks=networks))
    pairs = zip(
        played_notes(truth).items(),
        learn_saliences(spectrograms(matrix), learner, seed),
        strict=True,
    )
    pieces = {name: Piece(found, played) for (name, played), found in pairs}
    write_tsv(score(pieces, development, tracked(Tracker(networks=networks), [CONFIDENCE])), scores)
