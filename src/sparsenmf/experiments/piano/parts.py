"""A cell's parts: one factorization of all pieces (joint), or one of each piece."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stamps import Output


def spans(bounds: np.ndarray, scope: str) -> list[slice]:
    """The frames of each part."""
    edges = bounds[[0, -1]] if scope == "joint" else bounds
    return [slice(int(start), int(stop)) for start, stop in pairwise(edges)]


def stacked(arrays: list[np.ndarray], scope: str) -> np.ndarray:
    """What a file stores: the joint array itself, or the pieces' arrays along a first axis."""
    return arrays[0] if scope == "joint" else np.stack(arrays)


def parts(bounds: np.ndarray, scope: str, *arrays: np.ndarray) -> Iterator[tuple]:
    """Each part's frames, with its share of arrays that ``stacked`` made."""
    shares = [[array] if scope == "joint" else array for array in arrays]
    return zip(spans(bounds, scope), *shares, strict=True)


def joined(spectrograms: list[np.ndarray]) -> np.ndarray:
    """Spectrograms end to end, frames contiguous, over the bins that all of them have."""
    bins = min(map(len, spectrograms))
    return np.concatenate([spectrogram[:bins].T for spectrogram in spectrograms]).T


def save_matrix(matrix: Path, spectrograms: list[np.ndarray], pieces: list[str]) -> None:
    data = joined(spectrograms)
    print(f"{data.shape[0]} bins x {data.shape[1]} frames from {len(pieces)} pieces")
    bounds = np.cumsum([0, *(piece.shape[1] for piece in spectrograms)])
    save_arrays(matrix, data=data, bounds=bounds, pieces=pieces)


def export(
    matrix: Path, problem: list[Output], scope: str, atoms: int, seed: int, part: int
) -> None:
    """One part's problem, for a solver that is another program."""
    # Imported here, so that an edit to them reruns no other job.
    from sparsenmf.core.starts import random_start
    from sparsenmf.pipeline.exchange import write_problem

    stored = load_arrays(matrix, "data", "bounds")
    frames = stored["data"][:, spans(stored["bounds"], scope)[part]]
    write_problem(problem, frames, random_start(frames, atoms, seed))
