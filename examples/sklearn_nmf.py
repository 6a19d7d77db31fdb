"""scikit-learn's coordinate descent, an example of a solver as a file."""

import warnings
from collections.abc import Iterator

import numpy as np

COST = "euclidean"
DESCENDS = True


def solve(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, *, iterations: int = 100
) -> Iterator[None]:
    # Imported here, because Snakemake loads this file each time it starts.
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    for _ in range(iterations):
        if dictionary.any() and activations.any():  # scikit-learn refuses a start of zeros
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                # Its samples are rows, so everything is transposed.
                weights, atoms, _ = non_negative_factorization(
                    data.T, activations.T.copy(), dictionary.T.copy(), init="custom", max_iter=1
                )
            dictionary[:], activations[:] = atoms.T, weights.T
        yield
