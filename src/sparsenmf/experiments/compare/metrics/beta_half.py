"""The beta-divergence at 0.5, over the sum of the data's square roots. Dense data only."""

from sparsenmf.experiments.compare.fit import Fit

LABEL = "β = 0.5"
BETTER = "lower"
KINDS = ()
MARGIN = 1e-4
DIGITS = 4


def measure(fit: Fit) -> float | None:
    return None if fit.data.is_sparse else fit.cost("beta_half")
