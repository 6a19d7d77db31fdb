"""Time one solver on the first frames of the matrix."""

from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.factorization import load_kernels
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stages.solving import traced


def time_runs(
    matrix: Path,
    timings: Path,
    solver: str,
    options: dict[str, Any],
    atoms: int,
    frames: int,
    repeats: int,
) -> None:
    data = load_arrays(matrix, "data")["data"][:, :frames]
    load_kernels(solver)
    rows = []
    for repeat in range(repeats):
        trace = traced(data, atoms, solver=solver, seed=repeat, **options)
        print(f"repeat {repeat + 1} of {repeats}: {trace[-1][0]:.2f} s")
        rows += [(repeat, step, taken, cost) for step, (taken, cost, _) in enumerate(trace, 1)]
    columns = map(np.array, zip(*rows, strict=True))
    save_arrays(
        timings, **dict(zip(("repeat", "iteration", "seconds", "cost"), columns, strict=True))
    )
