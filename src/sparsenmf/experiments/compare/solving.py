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
from sparsenmf.backends.matrices import Matrix, frozen, is_sparse
from sparsenmf.core.problem import checked_problem
from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.experiments.compare.posing import hidden_cells, of_seed, with_gaps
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
    start: str,
    pays_for_start: bool,
    held_out: float,
) -> None:
    """``choice`` has the file with a tuned solver's options.

    With ``held_out``, each seed has a second run, in which that share of the cells is missing.
    """
    for made in (json.loads(path.read_bytes()) for path in choice):
        if not made["point"]:
            raise InputError(f"Every point of its grid failed. {min(made['failures'].values())}")
        options = made["options"]
    method, stored = find_solver_or_peer(solver), Dataset.load(dataset)
    options = method.check_options(options) | {n: _as_given(stored, n) for n in method.side}

    def entrant(matrix: Matrix) -> Entrant:
        problem = checked_problem(matrix, missing="ignore").for_solver(method, options)
        return Entrant(problem, rank, method, options, start, pays_for_start)

    with _patience(budget):
        entrant(stored.matrix).warm_up()
    finishes, blinded = [], []
    for seed in seeds:
        matrix = of_seed(stored, seed).matrix
        with _patience(budget):
            finish = entrant(matrix).race(seed, Budget(**budget), partial(total_cost, cost, matrix))
            if held_out:
                gapped = entrant(with_gaps(matrix, hidden_cells(matrix.shape, held_out, seed)))
                blinded.append(gapped.race(seed, Budget(**budget), lambda *_: 0.0))
        check_learnt(solver, finish.start, finish.dictionary)
        print("seed {}: {} iterations in {:.3f} s, cost {:.6g}".format(seed, *finish.trace[-1]))
        finishes.append(finish)
    save_arrays(
        factors,
        dictionary=np.stack([finish.dictionary for finish in finishes]),
        activations=np.stack([finish.activations for finish in finishes]),
        trace=[(seed, *at) for seed, one in zip(seeds, finishes, strict=True) for at in one.trace],
        peak_mb=entrant(stored.matrix).peak_mb(finishes[0].trace[-1][0]),
        held_out=held_out,
        blind_dictionary=[finish.dictionary for finish in blinded],
        blind_activations=[finish.activations for finish in blinded],
    )


def _as_given(data: Dataset, name: str) -> Any:
    """A side array is read-only, so that no start passes anything on to the next."""
    array = data.side[name]
    if is_sparse(array):
        return frozen(array)
    array.flags.writeable = False
    return array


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
