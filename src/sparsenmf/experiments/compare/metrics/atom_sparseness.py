"""Hoyer's sparseness of an atom, from 0 to 1, averaged over the atoms in use."""

from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics._hoyer import mean_sparseness

BETTER = "higher"
KINDS = ("images",)


def measure(fit: Fit) -> float | None:
    return mean_sparseness(fit.dictionary)
