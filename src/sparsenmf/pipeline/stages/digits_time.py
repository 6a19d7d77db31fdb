"""Time one solver at one setting, under each of its constraints."""

from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.files import save_arrays
from sparsenmf.pipeline.stages.digits_draws import Draws
from sparsenmf.pipeline.stages.solving import timed, traced


def time_runs(
    images: Path,
    splits: Path,
    timings: Path,
    solver: str,
    options: list[dict[str, Any]],
    per_digit: int,
    repeats: int,
) -> None:
    """``options`` has one entry a constraint. They take turns, so that drift hits all alike."""
    draws = Draws(images, splits)
    seconds = np.empty((len(options), repeats))
    data, start = draws.problem(0, per_digit)
    rank = len(start[1])
    # An untimed pass first: it loads the kernels, and brings the memory in.
    timed(data, rank, solver=solver, start=start, **options[-1])
    traces = [traced(data, rank, solver=solver, start=start, **each) for each in options]
    for repeat in range(repeats):
        data, start = draws.problem(repeat % len(draws.train), per_digit)
        for row, each in enumerate(options):
            _, seconds[row, repeat] = timed(data, rank, solver=solver, start=start, **each)
        print(f"repeat {repeat + 1} of {repeats}: {seconds[:, repeat].round(3)} s")
    elapsed, costs, dictionaries = zip(*(step for trace in traces for step in trace), strict=True)
    save_arrays(
        timings,
        seconds=seconds,
        trace_lengths=[len(trace) for trace in traces],
        trace_seconds=elapsed,
        trace_cost=costs,
        trace_dictionary=np.stack(dictionaries),
    )
