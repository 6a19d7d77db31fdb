"""What a seed poses: its matrix, start and hidden cells, and the jobs that write them for rules."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.core.starts import STARTS, Factors
from sparsenmf.experiments.compare.dataset import SIDE, Dataset
from sparsenmf.pipeline.stamps import Output

_RANDOM_STARTS = ("random", "nndsvdar")
_MOST_HIDDEN = 10**6  # cells; each is stored, even in sparse data
_STREAM = 2  # keeps the hidden cells apart from the other draws of a seed


def of_seed(stored: Dataset, seed: int) -> Dataset:
    """A planted set has a matrix for each seed."""
    if not stored.recipe:
        return stored
    from sparsenmf.experiments.compare.planted import planted

    return replace(planted(seed, **stored.recipe), side=stored.side)


def start_of(matrix: Matrix, rank: int, name: str, seed: int) -> Factors:
    """The library jitters its other starts a little, which must not pass for replicates."""
    return STARTS[name](matrix, rank, seed if name in _RANDOM_STARTS else 0)


def hidden_cells(shape: tuple[int, int], share: float, seed: int) -> tuple[np.ndarray, ...]:
    """Their rows and columns. Zeros are hidden like any other cell."""
    count = min(max(round(share * prod(shape)), 1), _MOST_HIDDEN)
    drawn = np.random.default_rng([seed, _STREAM]).choice(prod(shape), count, replace=False)
    return np.unravel_index(np.sort(drawn), shape)


def with_gaps(matrix: Matrix, cells: tuple[np.ndarray, ...]) -> Matrix:
    """A copy with NaN in these cells."""
    if is_sparse(matrix):
        gaps = np.full(len(cells[0]), np.nan, np.float32)
        return matrix + type(matrix)((gaps, cells), matrix.shape)
    matrix = matrix.copy(order="F")
    matrix[cells] = np.nan
    return matrix


def export_array(dataset: Path, data: Output, name: str, seed: int) -> None:
    """``name`` is "data", or that of a side array. A list of numbers becomes one row."""
    from sparsenmf.pipeline.exchange import write_matrix

    found = of_seed(Dataset.load(dataset), seed)
    array: Any = found.matrix if name == "data" else found.side[name.removeprefix(SIDE)]
    write_matrix(data, array if is_sparse(array) else np.atleast_2d(array))


def export_start(dataset: Path, start: list[Output], rank: int, name: str, seed: int) -> None:
    from sparsenmf.pipeline.exchange import write_matrix

    factors = start_of(of_seed(Dataset.load(dataset), seed).matrix, rank, name, seed)
    for path, factor in zip(start, factors, strict=True):
        write_matrix(path, factor)
