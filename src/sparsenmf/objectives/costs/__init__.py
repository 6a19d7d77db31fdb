"""The costs that solvers lower."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np


class Cost(NamedTuple):
    """A cost for each cell, given data s and model z."""

    of_cells: Callable[[np.ndarray, np.ndarray], np.ndarray]
    degree: float  # scaling s and z by c scales the cost by c ** degree

    @property
    def suits_sparse(self) -> bool:
        """A zero cell then costs z or z^2 / 2, and sums of those come from the factors alone."""
        return self.degree in (1, 2)


COSTS = {
    "euclidean": Cost(lambda s, z: (s - z) ** 2 / 2, 2),
    "kl": Cost(lambda s, z: s * np.log(s / z) - s + z, 1),
    "beta_half": Cost(lambda s, z: 2 * (np.sqrt(s) - np.sqrt(z)) ** 2 / np.sqrt(z), 0.5),
    "itakura_saito": Cost(lambda s, z: s / z - np.log(s / z) - 1, 0),
    "hellinger": Cost(lambda s, z: (np.sqrt(s) - np.sqrt(z)) ** 2, 1),
}
_NAMED_BETAS = {2.0: "euclidean", 1.0: "kl", 0.5: "beta_half", 0.0: "itakura_saito"}


def _beta_divergence(s: np.ndarray, z: np.ndarray, beta: float) -> np.ndarray:
    return (s**beta + (beta - 1) * z**beta - beta * s * z ** (beta - 1)) / (beta * (beta - 1))


def beta_name(beta: float) -> str | float:
    """The name of this beta-divergence if it has one, and else beta itself."""
    return _NAMED_BETAS.get(beta, beta)


def find_cost(cost: str | float) -> Cost:
    """A cost by its name, or the beta-divergence at this beta."""
    name = cost if isinstance(cost, str) else beta_name(cost)
    return (
        COSTS[name] if isinstance(name, str) else Cost(partial(_beta_divergence, beta=name), name)
    )
