"""The data that the benchmark runs on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.data.fetch import fetch, read_manifest
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.usps import read_usps
from sparsenmf.experiments.digits.draws import draw_split
from sparsenmf.piano.erbt import erbt_file

ROOT = Path(__file__).resolve().parents[1]
EXCERPT_SECONDS = 30
# The file, its variable, whether samples are its rows, and the usual rank.
_MATRICES = {
    "TDT2": ("tdt2.mat", "fea", True, 30),
    "CBCL": ("cbcl.mat", "X", False, 49),
    "Classic": ("classic.mat", "X", True, 4),
    "Samson": ("samson.mat", "V", False, 3),
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """Matrices are float32, features x samples, in Fortran order or compressed columns."""

    digits: np.ndarray
    spectrogram: np.ndarray
    pieces: list[Path]
    stereo_recording: Path
    scratch: Path
    repeats: int
    matrices: dict[str, tuple[Matrix, int]]  # with their usual ranks; the first is sparse
    digit_ranks: tuple[int, ...] = (50, 80)
    piano_ranks: tuple[int, ...] = (88, 264)
    long_audio_seconds: int = 3600
    starts: int = 5
    sparse_kl_rank: int = 32
    large_shape: tuple[int, int] = (1_000_000, 100_000)


def real_inputs(mirror: str | None, scratch: Path, repeats: int) -> Inputs:
    """Run 0's training images and the joint ERBT, from checked copies of the data."""
    for entry in read_manifest(ROOT / "config" / "manifest.tsv").values():
        is_audio = entry.file.startswith("maps/") and entry.file.endswith((".flac", ".wav"))
        if is_audio or entry.file.endswith(".mat"):
            fetch(entry, scratch / entry.file, mirror)
    images, labels = read_usps(scratch / "usps" / "usps_all.mat")
    train, _ = draw_split(labels, 1000, 100, seed=0, run=0)
    pieces = sorted(scratch.glob("maps/*.flac"))
    frames = np.vstack([erbt_file(piece, EXCERPT_SECONDS)[0].T for piece in pieces])
    digits = images[train].reshape(len(train), -1)
    matrices = {
        label: (_matrix(scratch / "matrices" / file, variable, by_rows), rank)
        for label, (file, variable, by_rows, rank) in _MATRICES.items()
    }
    stereo = next(scratch.glob("maps/*.wav"))
    return Inputs(digits.T, frames.T, pieces, stereo, scratch, repeats, matrices)


def _matrix(path: Path, variable: str, by_rows: bool) -> Matrix:
    values = read_matrix(path, variable=variable).values.astype(np.float32)
    values = values.T if by_rows else values
    return values.tocsc() if is_sparse(values) else np.asfortranarray(values)
