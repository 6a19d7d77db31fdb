"""Sweep the threshold over a cell's pitch salience, and count hits and errors in each piece."""

from pathlib import Path

import numpy as np

from sparsenmf.erb import centres
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.salience import salience
from sparsenmf.piano.scoring import best_f, sweep_counts
from sparsenmf.pipeline.stages.piano_parts import parts, spans

_LABELS = ("own", "truth")


def _strengths(
    bounds: np.ndarray, scope: str, learnt: np.ndarray, activations: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    return np.hstack(
        [
            salience(dictionary, activations[:, frames], keys)
            for frames, dictionary, keys in parts(bounds, scope, learnt, labels)
        ]
    )


def score(
    factors: Path,
    refit: Path,
    pitches: Path,
    truth: Path,
    counts: Path,
    scope: str,
    lowest_db: float,
    highest_db: float,
    step_db: float,
    maximum: str,
) -> None:
    learnt = load_arrays(factors, "dictionary")["dictionary"]
    activations = load_arrays(refit, "activations")["activations"]
    labelled = load_arrays(pitches, *_LABELS)
    known = load_arrays(truth, "roll", "bounds", "pieces")
    gammas = np.arange(lowest_db, highest_db + step_db * 1e-6, step_db).round(6)
    swept = []
    for name in _LABELS:
        strengths = _strengths(known["bounds"], scope, learnt, activations, labelled[name])
        largest = float(strengths.max()) if maximum == "all" else None
        swept.append(
            [
                sweep_counts(strengths[:, frames], known["roll"][:, frames], gammas, largest)
                for frames in spans(known["bounds"], "piece")
            ]
        )
        f_pct, best = best_f(np.array(swept[-1]))
        print(f"{name} labels: F {f_pct:.1f}% at {gammas[best]:g} dB")
    save_arrays(counts, counts=swept, labels=_LABELS, pieces=known["pieces"], gammas_db=gammas)


def show_first_piece(
    factors: Path, refit: Path, pitches: Path, truth: Path, example: Path, scope: str, maximum: str
) -> None:
    """What the pictures need of one cell."""
    learnt = load_arrays(factors, "dictionary", "solver")
    known = load_arrays(truth, "roll", "bounds", "pieces")
    own = load_arrays(pitches, "own")["own"]
    _, dictionary, keys = next(parts(known["bounds"], scope, learnt["dictionary"], own))
    frames = spans(known["bounds"], "piece")[0]
    activations = load_arrays(refit, "activations")["activations"]
    strengths = _strengths(known["bounds"], scope, learnt["dictionary"], activations, own)
    save_arrays(
        example,
        solver=learnt["solver"],
        piece=known["pieces"][0],
        dictionary=dictionary,
        pitches=keys,
        centres=centres()[: len(dictionary)],
        salience=strengths[:, frames],
        maximum=(strengths if maximum == "all" else strengths[:, frames]).max(),
        roll=known["roll"][:, frames],
    )
