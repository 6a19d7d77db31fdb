"""The nearest-neighbour classifier. Samples are rows."""

import numpy as np

_BLOCK_ENTRIES = 2_000_000  # scores held at once: small enough to search while still in cache


def nearest_labels(
    train_features: np.ndarray, train_labels: np.ndarray, test_features: np.ndarray
) -> np.ndarray:
    """The label of the training sample nearest to each test sample, by Euclidean distance."""
    # The nearest y to x has the largest x.y - |y|^2 / 2, which one product gives once x gains a 1.
    # Centring first keeps the cancellation in that difference within float32.
    centre = train_features.mean(axis=0)
    train = np.asarray(train_features - centre, dtype=np.float32)
    test = np.asarray(test_features - centre, dtype=np.float32)
    train = np.column_stack([train, np.einsum("ij,ij->i", train, train) / -2])
    test = np.column_stack([test, np.ones(len(test), dtype=np.float32)])
    block = max(32, _BLOCK_ENTRIES // len(train))
    nearest = [
        (test[first : first + block] @ train.T).argmax(axis=1)
        for first in range(0, len(test), block)
    ]
    return train_labels[np.concatenate(nearest)]


def mistakes(
    features: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Which of the rows ``test`` of ``features`` its rows ``train`` classify wrongly."""
    return nearest_labels(features[train], labels[train], features[test]) != labels[test]


def error_pct(wrong: np.ndarray) -> np.ndarray:
    """Equation 18 in percent, over the last axis."""
    return 100 * wrong.sum(axis=-1) / wrong.shape[-1]
