"""The library's default fit as an entrant: a descent until it converges, and then the search."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparsenmf.core.descent import Descent
from sparsenmf.core.plan import plan_for
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.search import search


def descend_and_search(
    solver: str,
    data: Any,
    dictionary: np.ndarray,
    activations: np.ndarray,
    seed: int,
    **options: Any,
) -> Iterator[float]:
    """Every iteration of a move yields, so a budget in iterations counts them too."""
    plan, factors = plan_for(Request(solver, options)), (dictionary, activations)
    descent, costs = Descent(Problem(data, None, 1.0), plan.solver, plan.options), []
    for cost in descent.steps(*factors, plan.stop):
        costs.append(cost)
        yield cost
    if plan.stop.has_converged(costs):
        for kept in search(descent, factors, costs, plan.stop, seed):
            cost = cost if kept is None else kept
            yield cost
