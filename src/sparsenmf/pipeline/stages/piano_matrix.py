"""Join the pieces' spectrograms into the matrix that every solver is given."""

from pathlib import Path

import numpy as np

from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stages.piano_parts import joined


def join(spectrograms: list[Path], matrix: Path, pieces: list[str]) -> None:
    each = [load_arrays(path, "data")["data"] for path in spectrograms]
    data = joined(each)
    print(f"{data.shape[0]} bins x {data.shape[1]} frames from {len(pieces)} pieces")
    bounds = np.cumsum([0, *(piece.shape[1] for piece in each)])
    save_arrays(matrix, data=data, bounds=bounds, pieces=pieces)
