"""The share of samples whose cluster is that of their class, matched one to one."""

from sparsenmf.experiments.compare.fit import Fit

BETTER = "higher"
NEEDS = "labels"


def measure(fit: Fit) -> float | None:
    if (counts := fit.confusion) is None:
        return None
    from scipy.optimize import linear_sum_assignment

    matched = linear_sum_assignment(counts[:-1], maximize=True)  # no cluster is never right
    return float(counts[matched].sum() / counts.sum())
