"""One solver on one problem, against peers, NumPy and the limit."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks import limit
from benchmarks.peers import Run, is_installed
from benchmarks.timing import Row, Side, Timing, duration, race
from sparsenmf import factorize
from sparsenmf.backends.exact import total_cost
from sparsenmf.backends.matrices import Matrix
from sparsenmf.core.factorization import load_kernels
from sparsenmf.core.starts import Factors
from sparsenmf.solvers import find_solver

OURS = "sparsenmf"
_DICTIONARY_FIRST = ("kl", "itakura_saito", "hellinger")
_TRIAL_SHARE = 6


def _turned(run: Run, iterations: int) -> Factors:
    """The factors of a matrix, from a run on its transpose."""
    left, right = run(iterations)
    return right.T, left.T


def _prefers_transpose(
    make: Callable[..., Run], data: Matrix, a: np.ndarray, x: np.ndarray
) -> bool:
    part, x = data[:, ::_TRIAL_SHARE], x[:, ::_TRIAL_SHARE]
    timings = race([Side("as is", make(part, a, x)), Side("turned", make(part.T, x.T, a.T))], 1, 3)
    return timings["turned"].seconds < timings["as is"].seconds


@dataclass(frozen=True, eq=False)
class Contest:
    """``schedule`` turns a number of iterations into the solver's options."""

    solver: str
    data: Matrix
    start: Factors
    schedule: Callable[[int], dict[str, Any]] = field(default=lambda count: {"iterations": count})

    def solve(self, iterations: int, threads: int = 1) -> Factors:
        rank, options = len(self.start[1]), self.schedule(iterations)
        result = factorize(
            self.data, rank, self.solver, start=self.start, tolerance=0, threads=threads, **options
        )
        return result.dictionary, result.activations

    def ours(self, name: str = OURS, threads: int = 1) -> Side:
        load_kernels(self.solver)
        return Side(name, partial(self.solve, threads=threads))

    def peer(self, name: str, make: Callable[..., Run], **settings: Any) -> list[Side]:
        """The peer in whichever orientation is faster on a part of the data, if installed."""
        if not is_installed(name):
            return []
        a, x = self.start
        make = partial(make, **settings)
        # A peer updates its left factor first: A as the data stands, X on the transpose.
        transposed = self.solver == "supervised" or _prefers_transpose(make, self.data, a, x)
        run = partial(_turned, make(self.data.T, x.T, a.T)) if transposed else make(self.data, a, x)
        if transposed == (self.solver not in _DICTIONARY_FIRST):
            return [Side(name, run)]
        twin = Contest(self.solver, self.data.T, (x.T, a.T), self.schedule)
        return [Side(name, run, partial(_turned, twin.solve))]

    def cost(self, factors: Factors) -> float:
        if any(factor.dtype != np.float32 for factor in factors):
            raise TypeError(f"A rival of {self.solver} left float32.")
        return total_cost(find_solver(self.solver).cost, self.data, *factors)

    def rows(
        self,
        work: str,
        rivals: Sequence[Side],
        repeats: int,
        iterations: int,
        *,
        products: Sequence[limit.Product] = (),
        per_iteration: bool = False,
        same_cost: bool = True,
        judged_by: str = "",
    ) -> Iterator[Row]:
        """The speed-up over the fastest rival and, given the products, the share of the limit."""
        contenders = [] if judged_by else [rival.name for rival in rivals]
        sides = [self.ours(), *rivals]
        timings = race(sides, repeats, iterations, per_iteration=per_iteration, rivals=contenders)
        ours = timings.pop(OURS)
        gaps = [self._cost_gap(ours, other, iterations) for other in timings.values() if same_cost]
        row = speed_up_row(work, ours, list(timings.values()), gaps, judged_by)
        if products:
            least = (1 if per_iteration else iterations) * limit.limit_seconds(products)
            row = replace(row, note=f"{ours.seconds / least:.2f} times the limit")
        yield row

    def _cost_gap(self, ours: Timing, other: Timing, iterations: int) -> float:
        expected = other.side.twin(iterations) if other.side.twin else ours.result
        return self.cost(expected) / self.cost(other.result) - 1


def speed_up_row(
    work: str,
    ours: Timing,
    others: list[Timing],
    gaps: list[float],
    judged_by: str = "",
) -> Row:
    """The figure is against the rival listed first: the one named, or else the fastest."""
    others = sorted(others, key=lambda timing: (timing.side.name != judged_by, timing.seconds))
    against = ", ".join(f"{timing.side.name} {duration(timing.seconds)}" for timing in others)
    return Row(
        work,
        "times as fast",
        others[0].seconds / ours.seconds if others else math.nan,
        seconds=ours.seconds,
        against=against or "peer not installed",
        cost_gap=float(np.max(np.abs(np.nan_to_num(gaps, nan=np.inf)))) if gaps else math.nan,
    )
