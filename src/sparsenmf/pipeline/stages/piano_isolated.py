"""Make the supervised dictionary from recordings of single notes."""

from pathlib import Path

import numpy as np

from sparsenmf.data.notes import read_notes
from sparsenmf.errors import InputError
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.piano.labels import isolated_note_dictionary
from sparsenmf.piano.truth import piano_roll
from sparsenmf.pipeline.stages.piano_parts import joined


def learn(audio: list[Path], labels: list[Path], isolated: Path) -> None:
    spectrograms = [erbt_file(path)[0] for path in audio]
    rolls = [
        piano_roll(read_notes(path), spectrogram.shape[1])
        for path, spectrogram in zip(labels, spectrograms, strict=True)
    ]
    dictionary = isolated_note_dictionary(joined(spectrograms), np.hstack(rolls))
    save_arrays(isolated, dictionary=dictionary)


def crop(matrix: Path, isolated: Path, factors: Path) -> None:
    """The supervised cell's factors: that dictionary, on the bins that the pieces have."""
    bins = len(load_arrays(matrix, "data")["data"])
    dictionary = load_arrays(isolated, "dictionary")["dictionary"]
    if len(dictionary) < bins:
        raise InputError(
            "The isolated notes have a lower sample rate than the pieces. Give notes at the "
            "pieces' rate or above, or take supervised out of piano.solvers."
        )
    save_arrays(factors, dictionary=dictionary[:bins], solver="supervised")
