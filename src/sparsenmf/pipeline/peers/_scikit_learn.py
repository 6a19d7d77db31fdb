"""scikit-learn's own update steps, for the contest, the papers' tables and the benchmarks.

Its public function would check the data on the clock in every iteration, so these are private
ones. pyproject.toml caps its version, and a test holds them to the public function. Samples are
rows here, and both generators improve ``weights @ atoms`` in place.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

Penalties = tuple[tuple[float, float], tuple[float, float]]  # L1 and L2, on weights and on atoms
_NONE = (0.0, 0.0), (0.0, 0.0)
_EPSILON = np.finfo(np.float64).eps


def coordinate_steps(
    samples: Any,
    weights: np.ndarray,
    atoms: np.ndarray,
    penalties: Penalties = _NONE,
    shuffle: bool = False,
    seed: int = 0,
) -> Iterator[None]:
    # Imported here, because Snakemake loads this file each time it starts.
    from sklearn.decomposition._nmf import _update_coordinate_descent as sweep

    order = shuffle, np.random.RandomState(seed)
    left, right = np.ascontiguousarray(weights), np.ascontiguousarray(atoms.T)
    while True:
        sweep(samples, left, right, *penalties[0], *order)
        sweep(samples.T, right, left, *penalties[1], *order)
        weights[:], atoms[:] = left, right.T
        yield


def multiplicative_steps(
    samples: Any,
    weights: np.ndarray,
    atoms: np.ndarray,
    beta: float,
    penalties: Penalties = _NONE,
    learns_atoms: bool = True,
) -> Iterator[None]:
    from sklearn.decomposition._nmf import _multiplicative_update_h, _multiplicative_update_w

    power = 1 / (2 - beta) if beta < 1 else 1.0
    while True:
        _multiplicative_update_w(samples, weights, atoms, beta, *penalties[0], power)
        if beta < 1:
            weights[weights < _EPSILON] = 0
        if learns_atoms:
            _multiplicative_update_h(samples, weights, atoms, beta, *penalties[1], power)
            if beta <= 1:
                atoms[atoms < _EPSILON] = 0
        yield
