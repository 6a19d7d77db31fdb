"""Count the notes in the very roll that gives a cell its frame F."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.data.notes import Notes
from sparsenmf.experiments.piano.beyond.protocol import thresholded
from sparsenmf.experiments.piano.scoring import Fitted
from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.piano.comparison import note_counts
from sparsenmf.piano.scoring import above, best_f
from sparsenmf.pipeline.stamps import Output


def count_notes(
    cell: list[Path], counts: Path, truth: Path, table: Output, labels: dict[str, Any], maximum: str
) -> None:
    """A run of frames over the threshold is a note. It is a hit by its pitch and onset."""
    fitted, swept = Fitted(cell, truth, labels["scope"]), load_arrays(counts)
    gamma_db = swept["gammas_db"][best_f(swept["counts"][list(swept["labels"]).index("own")])[1]]
    strengths, notes = fitted.salience("own"), fitted.known["notes"]
    largest = float(strengths.max()) if maximum == "all" else None
    rows = []
    for piece, (name, frames) in enumerate(zip(swept["pieces"], fitted.pieces, strict=True)):
        roll = above(strengths[:, frames].astype(np.float64), gamma_db, largest)
        found = note_counts(Notes.from_rows(notes[notes[:, 0] == piece, 1:]), thresholded(roll, 0))
        place = {"labels": "own", "piece": name, "gamma_db": gamma_db}
        rows.append(labels | place | dict(zip(("tp", "fp", "fn"), found, strict=True)))
    write_tsv(pd.DataFrame(rows), table)


def collect_notes(tables: list[Path], table: Output) -> None:
    texts = [path.read_text("utf-8").splitlines(keepends=True) for path in tables]
    lines = [texts[0][0], *(line for text in texts for line in text[1:])]
    table.write_text("".join(lines), encoding="utf-8")
