"""Factorize every run's training images with one solver at one setting."""

from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.factorization import load_kernels
from sparsenmf.files import save_arrays
from sparsenmf.pipeline.stages.digits_draws import Draws
from sparsenmf.pipeline.stages.solving import padded, timed


def factorize_runs(
    images: Path,
    splits: Path,
    factors: Path,
    solver: str,
    options: dict[str, Any],
    per_digit: int,
    runs: int,
) -> None:
    draws = Draws(images, splits)
    load_kernels(solver)
    dictionaries, costs, seconds = [], [], []
    for run in range(runs):
        data, start = draws.problem(run, per_digit)
        result, taken = timed(data, len(start[1]), solver=solver, start=start, **options)
        print(f"run {run + 1} of {runs}: cost {result.costs[-1]:.6g} after {taken:.2f} s")
        dictionaries.append(result.dictionary)
        costs.append(result.costs)
        seconds.append(taken)
    save_arrays(
        factors,
        dictionary=np.stack(dictionaries),
        costs=padded(costs),
        seconds=seconds,
        solver=solver,
    )
