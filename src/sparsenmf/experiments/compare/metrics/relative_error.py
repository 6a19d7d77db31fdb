"""The Frobenius norm of the residual, over that of the data."""

from sparsenmf.experiments.compare.fit import Fit

LABEL = "Relative error"
BETTER = "lower"
KINDS = ()
MARGIN = 1e-4
DIGITS = 5


def measure(fit: Fit) -> float:
    return (2 * fit.cost("euclidean")) ** 0.5
