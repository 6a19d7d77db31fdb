"""What two factors say about features and samples. Nothing here depends on the atoms' scale."""

import numpy as np

NO_CLUSTER = -1


def profiles(dictionary: np.ndarray) -> np.ndarray:
    """The atoms at unit sum. An empty one stays empty."""
    sums = dictionary.sum(axis=0, dtype=np.float64)
    return dictionary / np.where(sums > 0, sums, 1)


def _parts(dictionary: np.ndarray, activations: np.ndarray) -> np.ndarray:
    return activations.T * dictionary.sum(axis=0, dtype=np.float64)


def usages(dictionary: np.ndarray, activations: np.ndarray) -> np.ndarray:
    """Samples x atoms: each atom's share of each sample's model. Even, if that is empty."""
    parts = _parts(dictionary, activations)
    parts[~parts.any(axis=1)] = 1
    parts /= parts.sum(axis=1, keepdims=True)
    return parts


def clusters(dictionary: np.ndarray, activations: np.ndarray) -> np.ndarray:
    """Each sample's atom of largest usage, or ``NO_CLUSTER`` if its model is empty."""
    parts = _parts(dictionary, activations)
    return np.where(parts.any(axis=1), parts.argmax(axis=1), NO_CLUSTER)


def distinctive_rows(dictionary: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The features that set each atom apart, best first, and their scores: count x rank each.

    The score is log2((p + c) / (q + c)), where p is the feature's share of the atom and q its mean
    share of the other atoms. c, the share of an average feature, keeps faint ones from leading.
    """
    shares = profiles(dictionary)
    atoms, features = (max(int(shares.any(axis=axis).sum()), 2) for axis in (0, 1))
    others = (shares.sum(axis=1, keepdims=True) - shares) / (atoms - 1)
    scores = np.log2((shares + 1 / features) / (others + 1 / features))
    rows = np.lexsort((-scores, shares == 0), axis=0)[:count]  # an absent feature comes last
    return rows, np.take_along_axis(scores, rows, axis=0)
