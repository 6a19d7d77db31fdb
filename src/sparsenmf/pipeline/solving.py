"""Call a solver from a job: checked, timed, and with its progress in the log."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.core.factorization import Factorization, factorize
from sparsenmf.errors import InputError
from sparsenmf.pipeline.timer import Stopwatch

# An experiment's solver takes all its steps, however soon its cost settles.
_counted_fit = partial(factorize, tolerance=0)


def check_learnt(solver: str, start: np.ndarray, dictionary: np.ndarray) -> None:
    if np.array_equal(start, dictionary):
        raise InputError(
            f"The solver {solver} left the dictionary as it started, so there is nothing to score. "
            "Update the factors in place, as in `dictionary[:] = ...` or `dictionary *= ...`."
        )


def timed(data: np.ndarray, rank: int, **arguments: Any) -> tuple[Factorization, float]:
    """A factorization and its CPU seconds, which say nothing of a fit on a GPU."""
    with Stopwatch() as watch:
        result = _counted_fit(data, rank, **arguments)
    return result, np.nan if arguments.get("device") == "cuda" else watch.seconds


def traced(data: np.ndarray, rank: int, measure: Callable[..., Any], **arguments: Any) -> list:
    """CPU seconds so far and ``measure(cost, dictionary, activations)`` after each iteration.

    The clock stops while it measures.
    """
    trace, watch = [], Stopwatch()

    def record(_: int, *state: Any) -> None:
        with watch.paused():
            trace.append((watch.seconds, measure(*state)))

    with watch:
        _counted_fit(data, rank, callback=record, **arguments)
    return trace


def logged(data: np.ndarray, rank: int, *arguments: Any, **options: Any) -> Factorization:
    """A factorization that prints each iteration's cost."""

    def log(iteration: int, cost: float, *_: np.ndarray) -> None:
        print(f"  iteration {iteration}: cost {cost:.6g}")

    if options.get("device") != "cuda":
        return _counted_fit(data, rank, *arguments, callback=log, **options)
    # A callback would fetch the factors from the GPU in every iteration.
    result = _counted_fit(data, rank, *arguments, **options)
    for step in enumerate(result.costs, 1):
        log(*step)
    return result


def padded(costs: list[np.ndarray]) -> np.ndarray:
    """One row of costs a factorization, with NaN after one that stopped early."""
    rows = np.full((len(costs), max(map(len, costs))), np.nan)
    for row, values in zip(rows, costs, strict=True):
        row[: len(values)] = values
    return rows
