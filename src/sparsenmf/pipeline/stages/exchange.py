"""Trade problems and answers with a solver that is another program.

A matrix file holds two little-endian 32-bit integers, rows and columns, and then the entries as
little-endian 32-bit floats, column by column.
"""

from pathlib import Path

import numpy as np

from sparsenmf.core.starts import random_start
from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path, load_arrays, save_arrays
from sparsenmf.pipeline.stages.digits_draws import Draws
from sparsenmf.pipeline.stages.piano_parts import spans

_HEADER_BYTES = 8


def write_matrix(path: Path, matrix: np.ndarray) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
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


def export_digits(
    images: Path,
    splits: Path,
    data: Path,
    start_dictionary: Path,
    start_activations: Path,
    run: int,
    per_digit: int,
) -> None:
    matrix, start = Draws(images, splits).problem(run, per_digit)
    for path, array in zip(
        (data, start_dictionary, start_activations), (matrix, *start), strict=True
    ):
        write_matrix(path, array)


def export_piano(
    matrix: Path,
    data: Path,
    start_dictionary: Path,
    start_activations: Path,
    scope: str,
    atoms: int,
    seed: int,
    part: int,
) -> None:
    stored = load_arrays(matrix, "data", "bounds")
    frames = stored["data"][:, spans(stored["bounds"], scope)[part]]
    arrays = (frames, *random_start(frames, atoms, seed))
    for path, array in zip((data, start_dictionary, start_activations), arrays, strict=True):
        write_matrix(path, array)


def _read_factor(path: Path, shape: tuple[int, int]) -> np.ndarray:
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


def _read_seconds(path: Path) -> float:
    try:
        seconds = float(path.read_bytes())
    except ValueError:
        seconds = np.nan
    if not 0 <= seconds < np.inf:
        raise InputError(f"{path} must hold one number, the CPU seconds that solving took.")
    return seconds


def store_answers(
    data: list[Path],
    start_dictionary: list[Path],
    dictionary: list[Path],
    activations: list[Path],
    seconds: list[Path],
    factors: Path,
    solver: str,
    single: bool,
) -> None:
    """Store a cell's answers as a solver file's would be. The cost is the Euclidean one."""
    learnt, costs, taken = [], [], []
    for part, path in enumerate(data):
        matrix = read_matrix(path)
        rank = read_matrix(start_dictionary[part]).shape[1]
        try:
            atoms = _read_factor(dictionary[part], (matrix.shape[0], rank))
            weights = _read_factor(activations[part], (rank, matrix.shape[1]))
            taken.append(_read_seconds(seconds[part]))
        except InputError as error:
            raise InputError(f"The solver {solver} gave a wrong answer: {error}") from error
        learnt.append(atoms)
        costs.append([np.square(matrix - atoms @ weights).sum(dtype=np.float64) / 2])
    chosen = 0 if single else slice(None)
    save_arrays(
        factors,
        dictionary=np.stack(learnt)[chosen],
        costs=np.array(costs)[chosen],
        seconds=np.array(taken)[chosen],
        solver=solver,
    )


def store_times(factors: list[Path], timings: Path, repeats: int) -> None:
    """Timings from the times that the program reported; each trace is its last point alone."""
    cells = [load_arrays(path, "dictionary", "costs", "seconds") for path in factors]
    save_arrays(
        timings,
        seconds=[cell["seconds"][:repeats] for cell in cells],
        trace_lengths=[1] * len(cells),
        trace_seconds=[cell["seconds"][0] for cell in cells],
        trace_cost=[cell["costs"][0, -1] for cell in cells],
        trace_dictionary=[cell["dictionary"][0] for cell in cells],
    )
