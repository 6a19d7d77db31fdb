"""Transform one recording."""

from pathlib import Path

from sparsenmf.files import save_arrays
from sparsenmf.piano.erbt import erbt_file


def transform(audio: Path, spectrogram: Path, seconds: float | None) -> None:
    data, centres = erbt_file(audio, seconds)
    print(f"{data.shape[0]} bins x {data.shape[1]} frames")
    save_arrays(spectrogram, data=data, centres=centres)
