"""Run one solver from one start until its budget is spent. Only the solver is on the clock."""

import sys
import tracemalloc
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.core.fitting import fit
from sparsenmf.core.plan import Plan, Stop
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.posing import start_of
from sparsenmf.pipeline.timer import Stopwatch
from sparsenmf.solvers import Solver

_SPACING = 1.15  # from one iteration whose cost is taken to the next
_WARM_UP, _MOST_TRACED = 2, 50  # iterations


class Budget(NamedTuple):
    seconds: float = inf
    iterations: float = inf


class Finish(NamedTuple):
    dictionary: np.ndarray
    activations: np.ndarray
    trace: list[tuple[int, float, float]]  # iteration, CPU seconds, cost; the last is the end
    start: np.ndarray  # the dictionary


class _Clock:
    """Wraps a solver. It ends with the factors of the last iteration that was within budget."""

    def __init__(self, solve: Callable, budget: Budget) -> None:
        self._solve, self._budget = solve, budget
        self.watch = Stopwatch()
        self.iterations, self.seconds = 0, 0.0  # at the last iteration that counts

    def solve(self, data: Any, *factors: Any, **options: Any) -> Any:
        with self.watch:
            steps = self._solve(data, *factors, **options)
        return self._paced(steps, factors[:2]) if isinstance(steps, Iterator) else steps

    def _paced(self, steps: Iterator, factors: tuple[np.ndarray, ...]) -> Iterator[float]:
        kept, ended = [factor.copy(order="K") for factor in factors], object()
        while True:
            with self.watch:
                is_done = next(steps, ended) is ended
            iterations, seconds = self.iterations + (not is_done), self.watch.seconds
            is_over = seconds > self._budget.seconds or iterations > self._budget.iterations
            if is_over and self.iterations:  # the first iteration counts, however long it takes
                for factor, before in zip(factors, kept, strict=True):
                    factor[:] = before
                return
            self.iterations, self.seconds = iterations, seconds
            if is_done:
                return
            for factor, before in zip(factors, kept, strict=True):
                before[:] = factor
            yield 0.0  # given no cost, the library would work one out in every iteration
            if seconds > self._budget.seconds:
                return


@dataclass(frozen=True)
class Entrant:
    """A solver with its options, on one problem."""

    problem: Problem
    rank: int
    method: Solver
    options: dict[str, Any]
    start: str = "random"
    pays_for_start: bool = False  # a start that all share is off the clock

    def race(self, seed: int, budget: Budget, cost: Callable[..., float]) -> Finish:
        """A run in which numba compiled or loaded a kernel is made again."""
        if "numba" not in sys.modules:
            return self._run(seed, budget, cost)
        from numba.core.event import install_recorder

        with install_recorder("numba:compiler_lock") as compiled:
            finish = self._run(seed, budget, cost)
        return self._run(seed, budget, cost) if compiled.buffer else finish

    def warm_up(self) -> None:
        """Load or compile what the solver needs."""
        self._run(0, Budget(iterations=_WARM_UP), lambda *_: 0.0)

    def peak_mb(self, iterations: int) -> float:
        """The most that the solver allocates. Tracing slows it, so this is a run of its own."""
        peaks = []

        def trace_memory(*arguments: Any, **options: Any) -> Iterator[float]:
            tracemalloc.start()
            try:
                steps = self.method.solve(*arguments, **options)
                deque(islice(steps, min(iterations, _MOST_TRACED)), 0)
                peaks.append(tracemalloc.get_traced_memory()[1])
            finally:
                tracemalloc.stop()
            yield 0.0

        traced = replace(self, method=replace(self.method, solve=trace_memory))
        with ThreadPoolExecutor(1) as fresh:  # a thread keeps the buffers of its earlier runs
            fresh.submit(traced._run, 0, Budget(), lambda *_: 0.0).result()
        return peaks[0] / 1e6

    def _run(self, seed: int, budget: Budget, cost: Callable[..., float]) -> Finish:
        clock = _Clock(self.method.solve, budget)
        trace: list[tuple[int, float, float]] = []

        def record(iteration: int, _: float, *factors: np.ndarray) -> None:
            if not trace or iteration >= _SPACING * trace[-1][0]:
                trace.append((iteration, clock.seconds, cost(*factors)))

        timed = replace(self.method, solve=clock.solve)
        # Given by name, the start would be adapted to a solver's penalties, off the clock.
        with clock.watch if self.pays_for_start else nullcontext():
            atoms, activations = start_of(self.problem.data, self.rank, self.start, seed)
        start = atoms, activations * np.float32(self.problem.unit)
        request = Request(timed.name, start=start, seed=seed, threads=1, callback=record)
        fresh = replace(self.problem)  # with no transposed copy that an earlier run paid for
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a poor fit
            end = fit(fresh, self.rank, request, Plan(timed, self.options, Stop(None)))
        if not trace:
            raise InputError(f"solve in {self.method.path.name} must yield after each iteration.")
        last = clock.iterations, clock.seconds, cost(end.dictionary, end.activations)
        earlier = [point for point in trace if point[0] < clock.iterations]
        return Finish(end.dictionary, end.activations, [*earlier, last], atoms)
