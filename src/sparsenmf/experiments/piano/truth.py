"""The jobs that read labels: the true notes, and the dictionary of the isolated ones."""

from pathlib import Path

import numpy as np

from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.errors import InputError
from sparsenmf.experiments.piano.parts import joined
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.piano.labels import isolated_note_dictionary
from sparsenmf.piano.truth import piano_roll
from sparsenmf.pipeline.stamps import Output


def save_truth(truth: Path, played: list[Notes], matrix: Path) -> None:
    """``notes`` has a row for each that starts in time: piece, onset, offset, pitch, velocity."""
    stored = load_arrays(matrix, "bounds", "pieces")
    pieces = list(zip(played, np.diff(stored["bounds"]), strict=True))
    rows = [
        (piece, *row)
        for piece, (notes, frames) in enumerate(pieces)
        for row in notes.rows()
        if row[0] < frames * FRAME_SECONDS
    ]
    roll = np.hstack([piano_roll(*piece) for piece in pieces])
    notes = np.array(rows, float).reshape(-1, 5)
    save_arrays(truth, roll=roll, notes=notes, bounds=stored["bounds"], pieces=stored["pieces"])


def read_truth(matrix: Path, labels: list[Path], truth: Output) -> None:
    save_truth(truth, list(map(read_notes, labels)), matrix)


def learn_isolated(audio: list[Path], labels: list[Path], isolated: Output) -> None:
    spectrograms = [erbt_file(path)[0] for path in audio]
    rolls = [
        piano_roll(read_notes(path), spectrogram.shape[1])
        for path, spectrogram in zip(labels, spectrograms, strict=True)
    ]
    dictionary = isolated_note_dictionary(joined(spectrograms), np.hstack(rolls))
    save_arrays(isolated, dictionary=dictionary)


def crop_isolated(matrix: Path, isolated: Path, factors: Output) -> None:
    """The supervised cell's factors: that dictionary, on the bins that the pieces have."""
    bins = len(load_arrays(matrix, "data")["data"])
    dictionary = load_arrays(isolated, "dictionary")["dictionary"]
    if len(dictionary) < bins:
        raise InputError(
            "The isolated notes have a lower sample rate than the pieces. Give notes at the "
            "pieces' rate or above, or take supervised out of piano.solvers."
        )
    save_arrays(factors, dictionary=dictionary[:bins], solver="supervised")
