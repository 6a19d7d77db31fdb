"""The data that the benchmark runs on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparsenmf.data.fetch import fetch, read_manifest
from sparsenmf.data.usps import read_usps
from sparsenmf.experiments.digits.draws import draw_split
from sparsenmf.piano.erbt import erbt_file

ROOT = Path(__file__).resolve().parents[1]
EXCERPT_SECONDS = 30


@dataclass(frozen=True, eq=False)
class Inputs:
    """Matrices are float32, features x samples, in Fortran order."""

    digits: np.ndarray
    spectrogram: np.ndarray
    pieces: list[Path]
    stereo_recording: Path
    scratch: Path
    repeats: int
    digit_ranks: tuple[int, ...] = (50, 80)
    piano_ranks: tuple[int, ...] = (88, 264)
    long_audio_seconds: int = 3600


def real_inputs(mirror: str | None, scratch: Path, repeats: int) -> Inputs:
    """Run 0's training images and the joint ERBT, from checked copies of the data."""
    for entry in read_manifest(ROOT / "config" / "manifest.tsv").values():
        if not entry.file.endswith((".tsv", ".txt")):
            fetch(entry, scratch / entry.file, mirror)
    images, labels = read_usps(scratch / "usps" / "usps_all.mat")
    train, _ = draw_split(labels, 1000, 100, seed=0, run=0)
    pieces = sorted(scratch.glob("maps/*.flac"))
    frames = np.vstack([erbt_file(piece, EXCERPT_SECONDS)[0].T for piece in pieces])
    digits = images[train].reshape(len(train), -1)
    return Inputs(digits.T, frames.T, pieces, next(scratch.glob("maps/*.wav")), scratch, repeats)
