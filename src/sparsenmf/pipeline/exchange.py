"""Trade problems and answers with a solver that is another program.

docs/adding-a-solver.md gives the formats: .f32 for a dense matrix, and .csc for a sparse one.
"""

from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.errors import InputError
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.measures import squared_error
from sparsenmf.pipeline.stamps import Output

_HEADER_BYTES = 8


class Answer(NamedTuple):
    dictionary: np.ndarray
    activations: np.ndarray
    seconds: float
    trace: np.ndarray  # rows of seconds and cost; empty if the rule writes none


def write_matrix(path: Path, matrix: Any) -> None:
    """The suffix says in which form."""
    if path.suffix == ".csc":
        matrix = matrix.tocsc().sorted_indices()
        whole, values = [(*matrix.shape, matrix.nnz), matrix.indptr, matrix.indices], matrix.data
    else:
        dense = matrix.toarray(order="F") if hasattr(matrix, "nnz") else matrix
        whole, values = [dense.shape], dense.T
    with path.open("wb") as file:  # tofile would not say that the disk is full
        file.writelines(np.array(numbers, "<i4").data for numbers in whole)
        file.write(np.ascontiguousarray(values, "<f4").data)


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


def _read_factor(path: Path, shape: tuple[int, ...]) -> np.ndarray:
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


def read_trace(path: Path) -> np.ndarray:
    """Rows of seconds and cost. Lines of words above them are left out."""
    from sparsenmf.data.delimited import DelimitedText

    table = DelimitedText(path)
    rows = (list(map(table.number, cells)) for _, cells in table.rows())
    lines = list(dropwhile(lambda row: set(row) == {None}, rows))
    if {len(line) for line in lines} == {2}:
        trace = np.array(lines, float)
        if np.isfinite(trace).all() and trace.min() >= 0 and (np.diff(trace[:, 0]) >= 0).all():
            return trace
    raise InputError(
        f"{path} must have a line for each iteration: the CPU seconds so far, a space, and "
        "the cost."
    )


def read_answer(files: list[Path], start: np.ndarray, samples: int) -> Answer:
    """``files`` are the dictionary, the activations, the seconds and perhaps the trace."""
    dictionary, activations, seconds, *trace = files
    atoms = _read_factor(dictionary, start.shape)
    usage = _read_factor(activations, (start.shape[1], samples))
    if np.array_equal(atoms, start):
        raise InputError(f"{dictionary} is the start itself. Write the learnt dictionary.")
    lines = read_trace(trace[0]) if trace else np.empty((0, 2))
    return Answer(atoms, usage, _read_seconds(seconds), lines)


def store_answers(files: list[Path], factors: Output, solver: str, single: bool) -> None:
    """Store a cell's answers as a solver file's would be. The cost is the Euclidean one.

    ``files`` has each problem's data and start dictionary, then its answer's three files.
    """
    learnt, costs, taken = [], [], []
    for first in range(0, len(files), 5):
        data, start, *written = files[first : first + 5]
        matrix = read_matrix(data)
        try:
            answer = read_answer(written, read_matrix(start), matrix.shape[1])
        except InputError as error:
            raise InputError(f"The solver {solver} gave a wrong answer: {error}") from error
        learnt.append(answer.dictionary)
        costs.append([squared_error(matrix, answer.dictionary, answer.activations)])
        taken.append(answer.seconds)
    chosen = 0 if single else slice(None)
    save_arrays(
        factors,
        dictionary=np.stack(learnt)[chosen],
        costs=np.array(costs)[chosen],
        seconds=np.array(taken)[chosen],
        solver=solver,
    )


def store_times(factors: list[Path], timings: Output, repeats: int) -> None:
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
