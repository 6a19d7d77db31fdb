"""The job that races one solver file from several starts."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.backends.exact import total_cost
from sparsenmf.core.problem import checked_problem
from sparsenmf.core.starts import random_start
from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.experiments.compare.race import Budget, Entrant
from sparsenmf.files import save_arrays
from sparsenmf.pipeline.peers import find_solver_or_peer
from sparsenmf.pipeline.solving import check_learnt
from sparsenmf.pipeline.stamps import Output

_PATIENCE = 600, 100  # seconds on the wall for one start: this many, and this many budgets


def race_seeds(
    dataset: Path,
    choice: list[Path],
    factors: Output,
    solver: str,
    options: dict[str, Any],
    rank: int,
    seeds: list[int],
    budget: dict[str, float],
    cost: str,
) -> None:
    """``choice`` has the file with a tuned solver's options."""
    for made in (json.loads(path.read_bytes()) for path in choice):
        if not made["point"]:
            raise InputError(f"Every point of its grid failed. {min(made['failures'].values())}")
        options = made["options"]
    method, matrix = find_solver_or_peer(solver), Dataset.load(dataset).matrix
    options = method.check_options(options)
    entrant = Entrant(checked_problem(matrix).for_solver(method, options), rank, method, options)
    with _patience(budget):
        entrant.warm_up()
    finishes = []
    for seed in seeds:
        with _patience(budget):
            finish = entrant.race(seed, Budget(**budget), partial(total_cost, cost, matrix))
        check_learnt(solver, random_start(matrix, rank, seed)[0], finish.dictionary)
        print("seed {}: {} iterations in {:.3f} s, cost {:.6g}".format(seed, *finish.trace[-1]))
        finishes.append(finish)
    save_arrays(
        factors,
        dictionary=np.stack([finish.dictionary for finish in finishes]),
        activations=np.stack([finish.activations for finish in finishes]),
        trace=[(seed, *at) for seed, one in zip(seeds, finishes, strict=True) for at in one.trace],
        peak_mb=entrant.peak_mb(finishes[0].trace[-1][0]),
    )


@contextmanager
def _patience(budget: dict[str, float]) -> Iterator[None]:
    """A solver that never yields cannot be stopped by its budget."""
    seconds = round(_PATIENCE[0] + _PATIENCE[1] * budget["seconds"]) if "seconds" in budget else 0

    def give_up(*_: object) -> None:
        raise InputError(f"One start had not ended after {seconds} s. Yield after each iteration.")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
