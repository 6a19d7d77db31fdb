"""The job that finds notes in a stored salience, and counts what it got right."""

from pathlib import Path

import numpy as np

from sparsenmf.data.notes import Notes
from sparsenmf.experiments.piano.beyond.protocol import PAPER_RULE, Piece, score, tracked
from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.piano.limits import CONFIDENCE
from sparsenmf.piano.strikes import Saliences
from sparsenmf.piano.tracking import Tracker
from sparsenmf.pipeline.stamps import Output

_DETECTORS = {
    "threshold": PAPER_RULE,
    "tracker": tracked(Tracker()),
    "fixed_tracker": tracked(Tracker(), [CONFIDENCE]),
    "no_attack": tracked(Tracker()),
}


def played_notes(truth: Path) -> dict[str, Notes]:
    known = load_arrays(truth, "notes", "pieces")
    return {
        str(name): Notes.from_rows(known["notes"][known["notes"][:, 0] == piece, 1:])
        for piece, name in enumerate(known["pieces"])
    }


def load_pieces(salience: Path, truth: Path) -> dict[str, Piece]:
    stored, bounds = load_arrays(salience, "salience", "attack"), load_arrays(truth, "bounds")
    parts = np.split(np.stack([stored["salience"], stored["attack"]]), bounds["bounds"][1:-1], 2)
    pairs = zip(played_notes(truth).items(), parts, strict=True)
    return {name: Piece(Saliences(*part), played) for (name, played), part in pairs}


def detect(
    salience: Path, truth: Path, scores: Output, detector: str, development: list[str]
) -> None:
    pieces = load_pieces(salience, truth)
    for (level, attack), _ in pieces.values() if detector == "no_attack" else ():
        padded = np.hstack([0 * level[:, :1], level, level[:, -1:]])
        attack[:] = (padded[:, 2:] - padded[:, :-2]).clip(0)  # the level's own rise
    cost = float(load_arrays(salience, "final_cost")["final_cost"])
    write_tsv(score(pieces, development, _DETECTORS[detector]).assign(final_cost=cost), scores)
