"""A fixed dictionary, with activations by beta 0.5 updates (S-beta-NMF, and the final refit)."""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _beta_half, _divergence
from sparsenmf.solvers._options import Count

COST = "beta_half"
PAPER = _divergence.PAPER
DESCENDS = True
LABELLED = True


def solve(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: Count = 50
) -> Iterator[float]:
    # An update has at hand the cost that the one before it left, so a copy runs one step ahead.
    ahead = activations.copy()
    updates = _divergence.Updates(_beta_half.DIVERGENCE, data, dictionary, ahead)
    updates.step_activations(measure=False)
    for remaining in reversed(range(iterations)):
        activations[:] = ahead
        yield updates.step_activations() if remaining else updates.cost()


def encode(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: int
) -> None:
    _divergence.encode(_beta_half.DIVERGENCE, data, dictionary, activations, iterations)
