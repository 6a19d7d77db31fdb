"""Trade problems and answers with a solver that is another program.

A matrix file holds two little-endian 32-bit integers, rows and columns, and then the entries as
little-endian 32-bit floats, column by column.
"""

from pathlib import Path

import numpy as np

from sparsenmf.errors import InputError
from sparsenmf.files import save_arrays
from sparsenmf.pipeline.measures import squared_error
from sparsenmf.pipeline.stamps import Output

_HEADER_BYTES = 8


def write_matrix(path: Path, matrix: np.ndarray) -> None:
    with path.open("wb") as file:
        np.array(matrix.shape, "<i4").tofile(file)
        np.ascontiguousarray(matrix.T, "<f4").tofile(file)


def read_matrix(path: Path) -> np.ndarray:
    content = path.read_bytes()
    rows, columns = map(
        int, np.frombuffer(content[:_HEADER_BYTES].ljust(_HEADER_BYTES, b"\0"), "<i4")
    )
    if min(rows, columns) < 1 or len(content) != _HEADER_BYTES + 4 * rows * columns:
        raise InputError(
            f"{path} has {len(content)} bytes and starts with the shape {rows} x {columns}. Write "
            "rows and columns as 32-bit integers, then the entries as 32-bit floats."
        )
    return np.frombuffer(content, "<f4", offset=_HEADER_BYTES).reshape(columns, rows).T


def write_problem(files: list[Path], data: np.ndarray, start: tuple[np.ndarray, ...]) -> None:
    for path, matrix in zip(files, (data, *start), strict=True):
        write_matrix(path, matrix)


def read_factor(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    factor = read_matrix(path)
    if factor.shape != shape:
        raise InputError(
            f"{path} is {factor.shape[0]} x {factor.shape[1]}. It must be {shape[0]} x {shape[1]}, "
            "like its start."
        )
    for fault, wrong in (("NaN or infinite", ~np.isfinite(factor)), ("negative", factor < 0)):
        if wrong.any():
            raise InputError(
                f"{path} holds {wrong.sum()} {fault} values. Factors must be finite and at least 0."
            )
    return factor


def read_seconds(path: Path) -> float:
    try:
        seconds = float(path.read_bytes())
    except ValueError:
        seconds = np.nan
    if not 0 <= seconds < np.inf:
        raise InputError(f"{path} must hold one number, the CPU seconds that solving took.")
    return seconds


def store_answers(files: list[Path], factors: Output, solver: str, single: bool) -> None:
    """Store a cell's answers as a solver file's would be. The cost is the Euclidean one.

    ``files`` has each problem's data and start dictionary, then its answer's three files.
    """
    learnt, costs, taken = [], [], []
    for first in range(0, len(files), 5):
        data, start, dictionary, activations, seconds = files[first : first + 5]
        matrix, before = read_matrix(data), read_matrix(start)
        try:
            atoms = read_factor(dictionary, before.shape)
            weights = read_factor(activations, (before.shape[1], matrix.shape[1]))
            taken.append(read_seconds(seconds))
            if np.array_equal(atoms, before):
                raise InputError(f"{dictionary} is the start itself. Write the learnt dictionary.")
        except InputError as error:
            raise InputError(f"The solver {solver} gave a wrong answer: {error}") from error
        learnt.append(atoms)
        costs.append([squared_error(matrix, atoms, weights)])
    chosen = 0 if single else slice(None)
    save_arrays(
        factors,
        dictionary=np.stack(learnt)[chosen],
        costs=np.array(costs)[chosen],
        seconds=np.array(taken)[chosen],
        solver=solver,
    )
