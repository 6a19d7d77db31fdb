"""The contest's jobs for a solver that is another program."""

from itertools import dropwhile
from pathlib import Path

import numpy as np

from sparsenmf.backends.exact import total_cost
from sparsenmf.core.starts import random_start
from sparsenmf.data.delimited import DelimitedText
from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.files import save_arrays
from sparsenmf.pipeline.exchange import read_factor, read_seconds, write_matrix
from sparsenmf.pipeline.failures import pass_on_failure
from sparsenmf.pipeline.stamps import Output

_TRACE_TOLERANCE = 0.01


def export_data(dataset: Path, data: Output) -> None:
    found = Dataset.load(dataset)
    write_matrix(data, found.matrix.toarray(order="F") if found.is_sparse else found.matrix)


def export_start(dataset: Path, start: list[Output], rank: int, seed: int) -> None:
    factors = random_start(Dataset.load(dataset).matrix, rank, seed)
    for path, factor in zip(start, factors, strict=True):
        write_matrix(path, factor)


def store_answers(
    dataset: Path,
    files: list[Path],
    factors: Output,
    rank: int,
    seeds: list[int],
    budget: dict[str, float],
    cost: str,
) -> None:
    """Store them as a solver file's would be. ``files`` has each seed's answer in turn."""
    pass_on_failure(files)
    matrix, size = Dataset.load(dataset).matrix, len(files) // len(seeds)
    dictionaries, usages, points, note = [], [], [], ""
    for part, seed in enumerate(seeds):
        dictionary, activations, seconds, *trace = files[part * size : (part + 1) * size]
        atoms = read_factor(dictionary, (matrix.shape[0], rank))
        usage = read_factor(activations, (rank, matrix.shape[1]))
        if np.array_equal(atoms, random_start(matrix, rank, seed)[0]):
            raise InputError(f"{dictionary} is the start itself. Write the learnt dictionary.")
        end = total_cost(cost, matrix, atoms, usage)
        lines = read_trace(trace[0]) if trace else np.empty((0, 2))
        count = len(lines) or budget.get("iterations", np.nan)
        if trace and not np.isclose(lines[-1, 1], end, _TRACE_TOLERANCE, 0):
            note = f"Its trace is left out, since it does not end at the factors' {cost} cost."
            lines = lines[:0]
        points += [(seed, number, *line) for number, line in enumerate(lines[:-1], 1)]
        points.append((seed, count, read_seconds(seconds), end))
        dictionaries.append(atoms)
        usages.append(usage)
    arrays = {"dictionary": dictionaries, "activations": usages, "trace": points}
    save_arrays(factors, **arrays, peak_mb=np.nan, note=note)


def read_trace(path: Path) -> np.ndarray:
    """Rows of seconds and cost. Lines of words above them are left out."""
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
