"""Score self-training and the paper's solvers under one protocol. A job writes a few rows."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from sparsenmf import erb
from sparsenmf.beyond.piano_protocol import PAPER_RULE, Score, score, split, tracked
from sparsenmf.beyond.piano_versions import VERSIONS, Take
from sparsenmf.core.factorization import factorize
from sparsenmf.data.audio import read_audio
from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.piano.labels import label_atoms
from sparsenmf.piano.salience import salience
from sparsenmf.piano.self_training import Learner
from sparsenmf.piano.tracking import Tracker
from sparsenmf.piano.transcription import listen
from sparsenmf.pipeline.stages.piano_parts import joined

CANDIDATE = "self_trained"

_BINS = erb.bin_count(16_000)  # all that `sparsenmf transcribe` listens to
_TRACKED = tracked(Tracker())
_OTHER_DETECTORS = {
    "the paper's threshold for the tracker": PAPER_RULE,
    "no damper rule": tracked(Tracker(damping_db=1e3)),
    "thresholds that ignore local loudness": tracked(Tracker(follow=0), range(-40, -21, 2)),
    "no pedal rule": tracked(Tracker(pedal=False)),
    "no overtone rule": tracked(Tracker(overtone_db=-np.inf)),
}
_OTHER_LEARNERS = {
    "no self-training": Learner(rounds=0),
    "no noise atoms": Learner(noise_atoms=False),
    "no compression": Learner(exponent=1),
    "no inharmonicity": Learner(stiff=False),
    "every note teaches": Learner(teacher=Tracker()),
}


def score_candidate(
    matrix: Path, labels: list[Path], scores: Path, pieces: list[str], seed: int
) -> None:
    played = _played(pieces, labels)
    saliences = _self_trained(_scaled_pieces(matrix), Learner(), seed)
    _write({CANDIDATE: score(saliences, played, _TRACKED)}, scores)


def score_solver(
    matrix: Path,
    factors: Path,
    labels: list[Path],
    scores: Path,
    pieces: list[str],
    solver: str,
    refit: dict[str, Any],
    comb: dict[str, Any] | None,
) -> None:
    """A dictionary under the paper's rule, and under the tracker."""
    played = _played(pieces, labels)
    learnt = load_arrays(factors, "dictionary")
    saliences = _paper_saliences(_pieces(matrix), learnt["dictionary"], refit, comb)
    detectors = {solver: PAPER_RULE, f"{solver} + tracker": _TRACKED}
    rows = {name: score(saliences, played, each) for name, each in detectors.items()}
    _write(rows, scores, final_cost=learnt.get("costs", [np.nan])[-1])


def ablate(matrix: Path, labels: list[Path], scores: Path, pieces: list[str], seed: int) -> None:
    played = _played(pieces, labels)
    spectrograms = _scaled_pieces(matrix)
    saliences = _self_trained(spectrograms, Learner(), seed)
    rows = {"none": score(saliences, played, _TRACKED)}
    rows |= {name: score(saliences, played, each) for name, each in _OTHER_DETECTORS.items()}
    for name, learner in _OTHER_LEARNERS.items():
        rows[name] = score(_self_trained(spectrograms, learner, seed), played, _TRACKED)
    alone = [_self_trained([piece], Learner(), seed)[0] for piece in spectrograms]
    rows["each piece learnt alone"] = score(alone, played, _TRACKED)
    _write(rows, scores)


def score_version(
    audio: list[Path],
    labels: list[Path],
    scores: Path,
    pieces: list[str],
    seconds: float | None,
    version: str,
    seed: int,
    atoms: int,
    options: dict[str, Any],
    refit: dict[str, Any],
    comb: dict[str, Any],
) -> None:
    """Self-training at its default threshold, and ``hit``, on altered recordings."""
    played, spectrograms = _played(pieces, labels), []
    with TemporaryDirectory() as folder:
        altered = Path(folder, "altered.wav")
        for piece, path in zip(pieces, audio, strict=True):
            take = VERSIONS[version](Take(*read_audio(path, seconds), played[piece]))
            soundfile.write(altered, take.audio.T, take.rate, "FLOAT")
            spectrograms.append(listen(altered).spectrogram)
            played[piece] = take.notes
    data = joined(spectrograms)
    spectrograms = [piece[: len(data)] for piece in spectrograms]
    dictionary = factorize(data, min(atoms, max(data.shape)), "hit", seed, **options).dictionary
    as_released = tracked(Tracker(), [Tracker.strike_db])
    rows = {
        CANDIDATE: score(_self_trained(spectrograms, Learner(), seed), played, as_released),
        "hit": score(_paper_saliences(spectrograms, dictionary, refit, comb), played, PAPER_RULE),
    }
    _write(rows, scores)


def _played(pieces: list[str], labels: list[Path]) -> dict[str, Notes]:
    split(pieces)  # refuses too few pieces before any work
    return dict(zip(pieces, map(read_notes, labels), strict=True))


def _pieces(matrix: Path) -> list[np.ndarray]:
    stored = load_arrays(matrix, "data", "bounds")
    return np.hsplit(stored["data"], stored["bounds"][1:-1])


def _scaled_pieces(matrix: Path) -> list[np.ndarray]:
    return [piece[:_BINS] / piece[:_BINS].max() for piece in _pieces(matrix)]


def _self_trained(pieces: Sequence[np.ndarray], learner: Learner, seed: int) -> list[np.ndarray]:
    atoms = learner.learn(pieces, seed, lambda _: None)
    return [learner.salience(piece, atoms, lambda _: None) for piece in pieces]


def _paper_saliences(
    pieces: Sequence[np.ndarray],
    dictionary: np.ndarray,
    refit: dict[str, Any],
    comb: dict[str, Any] | None,
) -> list[np.ndarray]:
    """``comb`` is None for a dictionary whose atoms are the keys in order."""
    pitches = erb.KEYS if comb is None else label_atoms(dictionary, **comb)
    fits = (
        factorize(piece, len(pitches), "supervised", dictionary=dictionary, **refit)
        for piece in pieces
    )
    return [salience(dictionary, fit.activations, pitches) for fit in fits]


def _write(rows: dict[str, Score], scores: Path, **columns: float) -> None:
    frame = pd.DataFrame([{"method": name, **row._asdict()} for name, row in rows.items()])
    print(frame.to_string(index=False))
    write_tsv(frame.assign(**columns), scores)
