"""Score a salience by frame over a sweep of thresholds, as the piano paper does."""

import numpy as np
from numpy.typing import ArrayLike


def sweep_counts(
    salience: np.ndarray, roll: np.ndarray, gammas_db: ArrayLike, maximum: float | None = None
) -> np.ndarray:
    """Gammas x (true positives, false positives, false negatives).

    A key is on where its salience is positive and at least gamma times ``maximum``, which is the
    largest salience unless given.
    """
    if maximum is None:
        maximum = float(salience.max(initial=0))
    thresholds = maximum * 10 ** (np.asarray(gammas_db, dtype=float) / 20)
    down = np.asarray(roll, dtype=bool)

    def passing(values: np.ndarray) -> np.ndarray:
        ordered = np.sort(values[values > 0])
        return len(ordered) - np.searchsorted(ordered, thresholds)

    hits = passing(salience[down])
    return np.stack([hits, passing(salience[~down]), down.sum() - hits], axis=-1)


def f_measure(counts: ArrayLike) -> np.ndarray:
    """F in percent from (tp, fp, fn) on the last axis; 0 where all three are 0."""
    hits, extra, missed = np.moveaxis(np.asarray(counts), -1, 0)
    return 200 * hits / np.maximum(2 * hits + extra + missed, 1)


def best_f(counts: np.ndarray) -> tuple[float, int]:
    """The best pooled F of pieces x gammas x 3 counts, and the index of its gamma."""
    scores = f_measure(np.sum(counts, axis=0))
    return float(scores.max()), int(scores.argmax())


def heldout_f(counts: np.ndarray) -> float:
    """Pooled F when each piece takes the gamma that is best on the others; NaN for one piece."""
    counts = np.asarray(counts)
    if len(counts) < 2:
        return float("nan")
    chosen = f_measure(counts.sum(axis=0) - counts).argmax(axis=1)
    return float(f_measure(counts[np.arange(len(counts)), chosen].sum(axis=0)))
