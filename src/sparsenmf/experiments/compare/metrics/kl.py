"""The generalised Kullback-Leibler divergence, over the sum of the data."""

from sparsenmf.experiments.compare.fit import Fit

LABEL = "KL"
BETTER = "lower"
KINDS = ()
MARGIN = 1e-4
DIGITS = 4


def measure(fit: Fit) -> float:
    return fit.cost("kl")
