"""The mean Itakura-Saito divergence of a cell. Only for data with no zeros."""

from sparsenmf.experiments.compare.fit import Fit

LABEL = "Itakura-Saito"
BETTER = "lower"
KINDS = ()
MARGIN = 1e-4
DIGITS = 4


def measure(fit: Fit) -> float | None:
    return None if fit.data.has_zeros else fit.cost("itakura_saito")
