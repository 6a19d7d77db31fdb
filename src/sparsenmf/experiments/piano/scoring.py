"""Sweep the threshold over a cell's pitch salience, and count hits and errors in each piece."""

from pathlib import Path

import numpy as np

from sparsenmf.erb import centres
from sparsenmf.experiments.piano.parts import parts, spans
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.salience import salience
from sparsenmf.piano.scoring import best_f, sweep_counts
from sparsenmf.pipeline.stamps import Output

_LABELS = ("own", "truth")


class Fitted:
    """A cell's factors.npz, refit.npz and pitches.npz, and the truth."""

    def __init__(self, cell: list[Path], truth: Path, scope: str) -> None:
        self.learnt, refit, self.pitches = map(load_arrays, cell)
        self.known = load_arrays(truth, "roll", "bounds", "pieces")
        self.pieces = spans(self.known["bounds"], "piece")
        self._activations, self._scope = refit["activations"], scope

    def parts(self, labels: str) -> list[tuple]:
        arrays = self.learnt["dictionary"], self.pitches[labels]
        return list(parts(self.known["bounds"], self._scope, *arrays))

    def salience(self, labels: str) -> np.ndarray:
        each = self.parts(labels)
        return np.hstack(
            [salience(atoms, self._activations[:, at], keys) for at, atoms, keys in each]
        )


def score(
    cell: list[Path],
    truth: Path,
    counts: Output,
    scope: str,
    lowest_db: float,
    highest_db: float,
    step_db: float,
    maximum: str,
) -> None:
    fitted = Fitted(cell, truth, scope)
    gammas = np.arange(lowest_db, highest_db + step_db * 1e-6, step_db).round(6)
    swept, roll = [], fitted.known["roll"]
    for labels in _LABELS:
        strengths = fitted.salience(labels)
        largest = float(strengths.max()) if maximum == "all" else None
        swept.append(
            [sweep_counts(strengths[:, at], roll[:, at], gammas, largest) for at in fitted.pieces]
        )
        f_pct, best = best_f(np.array(swept[-1]))
        print(f"{labels} labels: F {f_pct:.1f}% at {gammas[best]:g} dB")
    names = {"labels": _LABELS, "pieces": fitted.known["pieces"], "gammas_db": gammas}
    save_arrays(counts, counts=swept, **names)


def show_first_piece(
    cell: list[Path], truth: Path, example: Output, solver: str, scope: str, maximum: str
) -> None:
    """What the pictures need of one cell."""
    fitted = Fitted(cell, truth, scope)
    _, dictionary, keys = fitted.parts("own")[0]
    strengths, frames = fitted.salience("own"), fitted.pieces[0]
    save_arrays(
        example,
        solver=solver,
        piece=fitted.known["pieces"][0],
        dictionary=dictionary,
        pitches=keys,
        centres=centres()[: len(dictionary)],
        salience=strengths[:, frames],
        maximum=(strengths if maximum == "all" else strengths[:, frames]).max(),
        roll=fitted.known["roll"][:, frames],
    )
