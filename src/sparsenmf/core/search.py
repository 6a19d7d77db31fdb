"""After a descent has converged, look for a lower minimum by exchanging atoms.

A move adds a few atoms, fits them briefly, merges as many away, and fits again. It is kept if the
cost has fallen. The settings were chosen on TDT2, on parts of it, and on the CBCL faces.
"""

import math
from collections.abc import Generator, Iterator, Sequence

import numpy as np

from sparsenmf.core.beginning import settle_scale
from sparsenmf.core.descent import Descent
from sparsenmf.core.exchange import narrowed, widened
from sparsenmf.core.plan import Stop
from sparsenmf.core.starts import Factors
from sparsenmf.objectives.costs import find_cost

_MOST_MOVES, _MOST_FAILURES = 60, 5
_MOST_WASTE = 100  # iterations of failed moves in a row, after which two failures are enough
_FINER = 10  # the last descent's tolerance is this many times smaller, to cross a plateau
_EXACT = 1e-10  # a cost below this share of the data's size leaves nothing to find


def extra_atoms(rank: int, iterations: int = 0) -> int:
    """A quarter of the rank. After a slow descent it is fewer, since atoms then hang together."""
    return max(math.ceil(rank / max(4, iterations / 10)), 4)


def search(
    descent: Descent, factors: Factors, costs: Sequence[float], stop: Stop, seed: int | None
) -> Iterator[float | None]:
    """Improve the factors of a descent that converged with these ``costs``, in place.

    It yields None after each iteration of the solver, and the new cost when it keeps a move.
    """
    problem, (features, rank), best = descent.problem, factors[0].shape, costs[-1]
    cost = find_cost(descent.solver.cost_under(descent.options))
    sizes = (problem.data.sum(axis=0).astype(np.float64) / features) ** cost.degree
    if rank == 1 or best <= _EXACT * features * sizes.sum():
        return
    rng = np.random.default_rng(None if seed is None else [seed, 1])
    # Where the descent was slow, a move takes longer to show its worth.
    brief, horizon = min(max(len(costs) // 5, 4), 20), max(len(costs) / 2, 10)

    def attempt(trial: Factors, stop: Stop) -> Generator[float | None, None, int]:
        nonlocal best
        found = []
        for reached in descent.steps(*trial, stop):
            found.append(reached)
            yield None
        if found[-1] < best:
            factors[0][:], factors[1][:], best = *trial, found[-1]
            yield best
        return len(found)

    def proposal() -> Generator[None, None, Factors]:
        wide = widened(problem, cost, factors, extra_atoms(rank, len(costs)), sizes, rng)
        settle_scale(descent, *wide)
        yield from (None for _ in descent.steps(*wide, Stop(brief)))
        trial = narrowed(cost, wide, rank, descent.held)
        settle_scale(descent, *trial)
        return trial

    failures: list[int] = []  # the iterations of each
    for _ in range(_MOST_MOVES):
        before, racing = best, stop._replace(target=best, horizon=horizon)
        spent = brief + (yield from attempt((yield from proposal()), racing))
        failures = [] if best < before * (1 - stop.tolerance) else [*failures, spent]
        if len(failures) == _MOST_FAILURES or (len(failures) > 1 and sum(failures) > _MOST_WASTE):
            break
    copies = factors[0].copy(order="K"), factors[1].copy()
    yield from attempt(copies, stop._replace(tolerance=stop.tolerance / _FINER))
