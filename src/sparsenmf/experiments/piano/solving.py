"""The jobs that learn a cell's dictionary, refit its activations, and time a solver."""

from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.factorization import load_kernels
from sparsenmf.core.starts import random_start
from sparsenmf.errors import InputError
from sparsenmf.experiments.piano.parts import parts, spans, stacked
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.measures import atom_sums
from sparsenmf.pipeline.solving import check_learnt, logged, padded, traced
from sparsenmf.pipeline.stamps import Output


def learn(
    matrix: Path,
    factors: Output,
    solver: str,
    options: dict[str, Any],
    scope: str,
    atoms: int,
    seed: int,
) -> None:
    stored = load_arrays(matrix, "data", "bounds", "pieces")
    names = ["all pieces"] if scope == "joint" else stored["pieces"]
    dictionaries, costs = [], []
    for name, frames in zip(names, spans(stored["bounds"], scope), strict=True):
        data = stored["data"][:, frames]
        print(f"{solver} on {name}: {data.shape[0]} bins x {data.shape[1]} frames, {atoms} atoms")
        try:
            result = logged(data, atoms, solver, seed, **options)
        except InputError as error:
            place = f"{solver} at piano.{scope}_atoms {atoms}, on {name}"
            raise InputError(f"{place}: {error}") from error
        check_learnt(solver, random_start(data[:, :1], atoms, seed)[0], result.dictionary)
        dictionaries.append(result.dictionary)
        costs.append(result.costs)
    save_arrays(
        factors,
        dictionary=stacked(dictionaries, scope),
        costs=stacked(list(padded(costs)), scope),
        solver=solver,
    )


def refit(matrix: Path, factors: Path, refit: Output, options: dict[str, Any], scope: str) -> None:
    """The same cost and start for every solver, however it scales its atoms."""
    stored = load_arrays(matrix, "data", "bounds")
    learnt = load_arrays(factors, "dictionary")["dictionary"]
    activations = []
    for frames, dictionary in parts(stored["bounds"], scope, learnt):
        sums = atom_sums(dictionary)
        arguments = {"dictionary": dictionary / sums, **options}
        fit = logged(stored["data"][:, frames], len(sums), "supervised", **arguments)
        activations.append(fit.activations / sums[:, None].astype(np.float32))
    save_arrays(refit, activations=np.hstack(activations))


def time_runs(
    matrix: Path,
    timings: Output,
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
        trace = traced(data, atoms, lambda cost, *_: cost, solver=solver, seed=repeat, **options)
        print(f"repeat {repeat + 1} of {repeats}: {trace[-1][0]:.2f} s")
        rows += [(repeat, step, *point) for step, point in enumerate(trace, 1)]
    columns = map(np.array, zip(*rows, strict=True))
    names = ("repeat", "iteration", "seconds", "cost")
    save_arrays(timings, **dict(zip(names, columns, strict=True)))
