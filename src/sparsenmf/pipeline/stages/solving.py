"""Call a solver from a job: timed, and with its progress in the log."""

import time
from typing import Any

import numpy as np

from sparsenmf.core.factorization import Factorization, factorize


def timed(data: np.ndarray, rank: int, **arguments: Any) -> tuple[Factorization, float]:
    """A factorization and its CPU seconds."""
    started = time.process_time()
    result = factorize(data, rank, **arguments)
    return result, time.process_time() - started


def traced(data: np.ndarray, rank: int, **arguments: Any) -> list[tuple[float, float, np.ndarray]]:
    """CPU seconds so far, cost and dictionary after each iteration."""
    trace = []
    started = time.process_time()

    def record(_: int, cost: float, dictionary: np.ndarray, __: np.ndarray) -> None:
        nonlocal started
        now = time.process_time()
        trace.append((now - started, cost, dictionary.copy()))
        started += time.process_time() - now

    factorize(data, rank, callback=record, **arguments)
    return trace


def log_iteration(iteration: int, cost: float, *_: np.ndarray) -> None:
    print(f"  iteration {iteration}: cost {cost:.6g}")


def padded(costs: list[np.ndarray]) -> np.ndarray:
    """One row of costs a factorization, with NaN after one that stopped early."""
    rows = np.full((len(costs), max(map(len, costs))), np.nan)
    for row, values in zip(rows, costs, strict=True):
        row[: len(values)] = values
    return rows
