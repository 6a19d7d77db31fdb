"""Turn the pieces' labels into one piano roll on the matrix's frames."""

from pathlib import Path

import numpy as np

from sparsenmf.data.notes import read_notes
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.truth import piano_roll


def roll(matrix: Path, labels: list[Path], truth: Path) -> None:
    stored = load_arrays(matrix, "bounds", "pieces")
    rolls = [
        piano_roll(read_notes(path), frames)
        for path, frames in zip(labels, np.diff(stored["bounds"]), strict=True)
    ]
    save_arrays(truth, roll=np.hstack(rolls), bounds=stored["bounds"], pieces=stored["pieces"])
