"""Hoyer's sparseness of a sample's activations, from 0 to 1, averaged over the samples."""

from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics._hoyer import mean_sparseness

BETTER = "higher"
KINDS = ()


def measure(fit: Fit) -> float | None:
    return mean_sparseness(fit.activations)
