"""The job that stores a rule's answers as a solver file's would be."""

from pathlib import Path

import numpy as np

from sparsenmf.backends.exact import total_cost
from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.experiments.compare.posing import of_seed, start_of
from sparsenmf.files import save_arrays
from sparsenmf.pipeline.exchange import read_answer
from sparsenmf.pipeline.failures import pass_on_failure
from sparsenmf.pipeline.stamps import Output
from sparsenmf.pipeline.timer import Stopwatch

_TRACE_TOLERANCE = 0.01


def store_answers(
    dataset: Path,
    files: list[Path],
    factors: Output,
    rank: int,
    seeds: list[int],
    cost: str,
    start: str,
    pays_for_start: bool,
) -> None:
    """``files`` has each seed's answer in turn."""
    pass_on_failure(files)
    stored, size = Dataset.load(dataset), len(files) // len(seeds)
    if pays_for_start:  # but not for its imports
        start_of(stored.matrix, rank, start, 0)
    dictionaries, usages, note = [], [], ""
    points: list[tuple[float, ...]] = []
    for part, seed in enumerate(seeds):
        matrix = of_seed(stored, seed).matrix
        with Stopwatch() as starting:
            begun = start_of(matrix, rank, start, seed)[0]
        written, paid = files[part * size : (part + 1) * size], starting.seconds * pays_for_start
        atoms, usage, seconds, lines = read_answer(written, begun, matrix.shape[1])
        end, count = total_cost(cost, matrix, atoms, usage), len(lines) or np.nan
        if len(lines) and not np.isclose(lines[-1, 1], end, _TRACE_TOLERANCE, 0):
            note = f"Its trace is left out, since it does not end at the factors' {cost} cost."
            lines = lines[:0]
        points += [(seed, n, paid + at, level) for n, (at, level) in enumerate(lines[:-1], 1)]
        points.append((seed, count, paid + seconds, end))
        dictionaries.append(atoms)
        usages.append(usage)
    arrays = {"dictionary": dictionaries, "activations": usages, "trace": points}
    save_arrays(factors, **arrays, peak_mb=np.nan, note=note)
