"""The job that makes the matrix of one version of a corpus's audio."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from sparsenmf.data.audio import read_audio
from sparsenmf.data.notes import read_notes
from sparsenmf.experiments.piano.beyond.versions import VERSIONS, Take
from sparsenmf.experiments.piano.parts import save_matrix
from sparsenmf.experiments.piano.truth import save_truth
from sparsenmf.piano.transcription import listen
from sparsenmf.pipeline.stamps import Output


def alter(
    audio: list[Path],
    labels: list[Path],
    matrix: Output,
    truth: Output,
    pieces: list[str],
    seconds: float | None,
    version: str,
) -> None:
    """The matrix and truth of altered recordings, as `sparsenmf transcribe` would hear them."""
    played, spectrograms = [], []
    for path, notes in zip(audio, map(read_notes, labels), strict=True):
        take = VERSIONS[version](Take(*read_audio(path, seconds), notes))
        spectrograms.append(heard(take))
        played.append(take.notes)
    save_matrix(matrix, spectrograms, pieces)
    save_truth(truth, played, matrix)


def heard(take: Take) -> np.ndarray:
    with TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder, "take.wav"), take.audio.T, take.rate, "FLOAT")
        return listen(path).spectrogram
