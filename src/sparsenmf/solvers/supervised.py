"""A fixed dictionary, with activations by beta 0.5 updates (S-beta-NMF, and the final refit)."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import divergence
from sparsenmf.loops.options import Count
from sparsenmf.objectives.costs import find_cost

COST = "beta_half"
PAPER = divergence.PAPER
DESCENDS = True
LABELLED = True
LEARNS_ATOMS = False
CONVERGES = True
SPARSE = "blocks"
CUDA = "dense"


def solve(
    backend: Backend, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 50
) -> Iterator[float]:
    # An update measures the cost from before it, so a copy of X runs one update ahead.
    ahead = activations.copy()
    updates = divergence.Updates(backend, find_cost(COST), dictionary, ahead)
    updates.step_activations(measure=False)
    for remaining in reversed(range(iterations)):
        activations[:] = ahead
        yield updates.step_activations() if remaining else updates.cost()
