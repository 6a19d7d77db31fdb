"""The jobs that factorize each run's training images, and that time the solvers."""

from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.factorization import load_kernels
from sparsenmf.experiments.digits.draws import Draws
from sparsenmf.files import save_arrays
from sparsenmf.pipeline.measures import squared_error
from sparsenmf.pipeline.solving import check_learnt, padded, timed, traced
from sparsenmf.pipeline.stamps import Output


def factorize_runs(
    images: Path,
    splits: Path,
    factors: Output,
    solver: str,
    options: dict[str, Any],
    rank: int,
    runs: int,
    start_offset: float = 0.0,
) -> None:
    draws = Draws(images, splits)
    load_kernels(solver)
    dictionaries, costs, errors, seconds = [], [], [], []
    for run in range(runs):
        data, start = draws.problem(run, rank, start_offset)
        result, taken = timed(data, rank, solver=solver, seed=run, start=start, **options)
        check_learnt(solver, start[0], result.dictionary)
        print(f"run {run + 1} of {runs}: cost {result.costs[-1]:.6g} after {taken:.2f} s")
        dictionaries.append(result.dictionary)
        costs.append(result.costs)
        errors.append(squared_error(data, result.dictionary, result.activations))
        seconds.append(taken)
    save_arrays(
        factors,
        dictionary=np.stack(dictionaries),
        costs=padded(costs),
        squared_error=errors,
        seconds=seconds,
        solver=solver,
    )


def time_runs(
    images: Path,
    splits: Path,
    timings: Output,
    solver: str,
    options: list[dict[str, Any]],
    rank: int,
    repeats: int,
    start_offset: float = 0.0,
) -> None:
    """``options`` has one entry a constraint. They take turns, so that drift hits all alike."""
    draws = Draws(images, splits)
    seconds = np.empty((len(options), repeats))
    data, start = draws.problem(0, rank, start_offset)

    def measure(_: float, dictionary: np.ndarray, activations: np.ndarray) -> tuple:
        return squared_error(data, dictionary, activations), dictionary.copy()

    # An untimed pass first: it loads the kernels, and brings the memory in.
    timed(data, rank, solver=solver, start=start, **options[-1])
    traces = [traced(data, rank, measure, solver=solver, start=start, **each) for each in options]
    for repeat in range(repeats):
        data, start = draws.problem(repeat % len(draws.train), rank, start_offset)
        for row, each in enumerate(options):
            _, seconds[row, repeat] = timed(data, rank, solver=solver, start=start, **each)
        print(f"repeat {repeat + 1} of {repeats}: {seconds[:, repeat].round(3)} s")
    steps = ((elapsed, *measured) for trace in traces for elapsed, measured in trace)
    elapsed, costs, dictionaries = zip(*steps, strict=True)
    save_arrays(
        timings,
        seconds=seconds,
        trace_lengths=[len(trace) for trace in traces],
        trace_seconds=elapsed,
        trace_cost=costs,
        trace_dictionary=np.stack(dictionaries),
    )
