"""Score by frame: the one count of hits and errors, and the paper's sweep of thresholds."""

import numpy as np
from numpy.typing import ArrayLike


def frame_counts(
    played: np.ndarray, found: np.ndarray, lengths: np.ndarray | None = None
) -> np.ndarray:
    """Hits, false alarms and misses of two keys x frames rolls.

    With ``lengths``, each column stands for that many frames.
    """
    rolls = (played & found, found, played)
    hits, guessed, down = (
        np.count_nonzero(roll) if lengths is None else roll.sum(axis=0) @ lengths for roll in rolls
    )
    return np.array([hits, guessed - hits, down - hits], np.int64)


def above(salience: np.ndarray, gamma_db: float, maximum: float | None = None) -> np.ndarray:
    """The paper's roll: on where the salience is positive and at least gamma times ``maximum``.

    That is the largest salience unless given.
    """
    largest = np.float64(salience.max(initial=0) if maximum is None else maximum)
    threshold = largest * 10 ** (gamma_db / 20)
    return salience >= threshold if threshold > 0 else salience > 0


def sweep_counts(
    salience: np.ndarray, roll: np.ndarray, gammas_db: ArrayLike, maximum: float | None = None
) -> np.ndarray:
    """Gammas x (hits, false alarms, misses)."""
    exact, played = np.array(salience, np.float64), np.array(roll, bool)
    maximum = exact.max(initial=0) if maximum is None else maximum
    return np.array([frame_counts(played, above(exact, g, maximum)) for g in np.asarray(gammas_db)])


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
