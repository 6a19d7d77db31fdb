"""The jobs that turn recordings into the matrix that every solver is given."""

from pathlib import Path

from sparsenmf.experiments.piano.parts import save_matrix
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.pipeline.stamps import Output


def transform(audio: Path, spectrogram: Output, seconds: float | None) -> None:
    data, centres = erbt_file(audio, seconds)
    print(f"{data.shape[0]} bins x {data.shape[1]} frames")
    save_arrays(spectrogram, data=data, centres=centres)


def join(spectrograms: list[Path], matrix: Output, pieces: list[str]) -> None:
    save_matrix(matrix, [load_arrays(path, "data")["data"] for path in spectrograms], pieces)
