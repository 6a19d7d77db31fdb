"""The share of samples whose strongest atom is that of their class, matched one to one."""

from sparsenmf.experiments.compare.fit import Fit

BETTER = "higher"
NEEDS = "labels"


def measure(fit: Fit) -> float | None:
    if (counts := fit.confusion) is None:
        return None
    from scipy.optimize import linear_sum_assignment

    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())
