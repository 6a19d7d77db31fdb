"""The mutual information of class and cluster, over the mean of their entropies."""

import numpy as np

from sparsenmf.experiments.compare.fit import Fit

LABEL = "NMI"
BETTER = "higher"
NEEDS = "labels"


def measure(fit: Fit) -> float | None:
    if (counts := fit.confusion) is None:
        return None
    apart = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1))
    return max(2 * (apart - _entropy(counts)) / apart, 0.0)


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))
