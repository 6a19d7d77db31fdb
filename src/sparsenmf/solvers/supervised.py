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
    updates = _divergence.Updates(_beta_half.DIVERGENCE, data, dictionary, activations)
    # An update has at hand the cost that the one before it left. The last is measured.
    updates.step_activations(measure=False)
    for _ in range(iterations - 1):
        yield updates.step_activations()
    yield updates.cost()


def encode(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: int
) -> None:
    _divergence.encode(_beta_half.DIVERGENCE, data, dictionary, activations, iterations)
