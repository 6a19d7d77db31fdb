"""The costs that solvers lower, in plain float64, for when a solver has none at hand."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RELATIVE_FLOOR = 1e-9
_BLOCK = 256


class Cost(NamedTuple):
    """A cost for each cell, given data s and model z."""

    of_cells: Callable[[np.ndarray, np.ndarray], np.ndarray]
    degree: float  # scaling s and z by c scales the cost by c ** degree


COSTS = {
    "euclidean": Cost(lambda s, z: (s - z) ** 2 / 2, 2),
    "kl": Cost(lambda s, z: s * np.log(s / z) - s + z, 1),
    "beta_half": Cost(lambda s, z: 2 * (np.sqrt(s) - np.sqrt(z)) ** 2 / np.sqrt(z), 0.5),
    "itakura_saito": Cost(lambda s, z: s / z - np.log(s / z) - 1, 0),
    "hellinger": Cost(lambda s, z: (np.sqrt(s) - np.sqrt(z)) ** 2, 1),
}


def model_floor(data: np.ndarray, relative: float | np.float32 = RELATIVE_FLOOR) -> np.float32:
    """The least value that a model cell takes before anything is divided by it."""
    return np.float32(relative * (data.mean(dtype=np.float64) or 1))


def total_cost(
    cost: str, data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray
) -> float:
    """The named cost of ``dictionary @ activations`` as a model of ``data``."""
    floor = 0 if cost in ("euclidean", "hellinger") else model_floor(data)
    dictionary = dictionary.astype(np.float64)
    total = 0.0
    for first in range(0, data.shape[1], _BLOCK):
        block = slice(first, first + _BLOCK)
        observed = np.maximum(data[:, block], floor, dtype=np.float64)
        model = np.maximum(dictionary @ activations[:, block], floor)
        total += COSTS[cost].of_cells(observed, model).sum()
    return float(total)
