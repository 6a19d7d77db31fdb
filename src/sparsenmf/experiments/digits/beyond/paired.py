"""Compare two classifiers on the same tests, when an image may be tested in several runs."""

from typing import NamedTuple

import numpy as np
from scipy import stats


class PairedDifference(NamedTuple):
    """A difference of error rates in points, its 95% interval, and a two-sided p-value."""

    excess_pct: float
    low_pct: float
    high_pct: float
    p_value: float


def paired_difference(
    wrong: np.ndarray, baseline_wrong: np.ndarray, images: np.ndarray
) -> PairedDifference:
    """By how much one method errs more than a baseline. ``images`` names each test's image.

    Runs redraw from one pool, and a hard image fails every time it is drawn, so the unit is the
    image: the interval uses the cluster-robust standard error, and the p-value is an exact sign
    test over the distinct images (McNemar's test, when no image repeats).
    """
    differences = wrong.ravel().astype(float) - baseline_wrong.ravel()
    _, image_of_test, tests = np.unique(images.ravel(), return_inverse=True, return_counts=True)
    totals = np.bincount(image_of_test, weights=differences)
    mean = differences.mean()
    freedom = len(totals) - 1
    scatter = np.sum((totals - tests * mean) ** 2) * len(totals) / freedom
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(scatter) / len(differences)
    disagreements = int(np.count_nonzero(totals))
    worse = int(np.count_nonzero(totals > 0))
    p_value = stats.binomtest(worse, disagreements).pvalue if disagreements else 1.0
    return PairedDifference(100 * mean, 100 * (mean - margin), 100 * (mean + margin), p_value)
