"""The piano paper's multiplicative updates, for any cost that has their terms.

Each update multiplies a factor by (numerator / denominator) ** exponent.
"""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend, Terms
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import (
    buffer_apart,
    exponential,
    logarithm,
    two_thirds_power,
)
from sparsenmf.backends.cuda.arrays import Array, contiguous
from sparsenmf.backends.matrices import RELATIVE_FLOOR
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.costs import find_cost

PAPER = "O'Hanlon and Sandler (2016)"
HELLINGER = find_cost("hellinger")
# Holding entries above this keeps denormals out of the products, and lets them grow back.
LEAST_ENTRY = np.float32(1e-17)
LEAST_DENOMINATOR = np.float32(1e-20)
LARGEST_RATIO = np.float32(1e12)


def model_floor(backend: Backend, share: float | np.float32 = RELATIVE_FLOOR) -> np.float32:
    """The least value that a model's cell takes in the papers' solvers."""
    return np.float32(share * (backend.mean or 1))


class Updates:
    """The two half-steps of one cost on one problem."""

    def __init__(
        self,
        backend: Backend,
        cost: Cost,
        dictionary: Array,
        activations: Array,
        floor: np.float32 | None = None,
    ) -> None:
        self._backend, self._dictionary, self._activations = backend, dictionary, activations
        floor = model_floor(backend) if floor is None else floor
        self._problem, self._exponent = (cost, floor, dictionary, activations.T), cost.exponent
        self._scale = backend.pick(scale_factor, _scale_arrays)

    def _update(self, factor: Array, first: int, numerators: Array, denominators: Array) -> None:
        terms = contiguous(numerators.T), contiguous(denominators.T)
        self._scale(factor, first, *terms, self._exponent)

    def _step(self, block: slice, numerators: Array, denominators: Array) -> None:
        self._update(self._activations, block.start, numerators, denominators)

    def step_activations(self, measure: bool = True) -> float:
        """Update X; return the cost from before the update."""
        return self._backend.visit_terms(*self._problem, self._step, measure=measure).cost

    def cost(self) -> float:
        return self._backend.visit_terms(*self._problem, measure=True).cost

    def dictionary_terms(self, step_activations: bool = False, measure: bool = True) -> Terms:
        """With ``step_activations``, X is updated first, in the same pass over the data."""
        step = self._step if step_activations else None
        return self._backend.visit_terms(*self._problem, step, learn=True, measure=measure)

    def step_dictionary(self, terms: Terms) -> None:
        self._update(self._dictionary.T, 0, terms.numerators, terms.denominators)


def alternate(
    backend: Backend,
    cost: Cost,
    dictionary: Array,
    activations: Array,
    iterations: int,
    measure: bool = True,
    floor: np.float32 | None = None,
) -> Iterator[float]:
    """Update A, then X. One pass updates X, measures the cost and prepares A's next update."""
    updates = Updates(backend, cost, dictionary, activations, floor)
    if iterations:
        terms = updates.dictionary_terms(measure=False)
    for _ in range(iterations):
        updates.step_dictionary(terms)
        terms = updates.dictionary_terms(step_activations=True, measure=measure)
        yield terms.cost


def warm_up(backend: Backend, dictionary: Array, activations: Array, iterations: int) -> None:
    """Hellinger updates that start every Newton and greedy method. Atoms end with unit sum."""
    for _ in alternate(backend, HELLINGER, dictionary, activations, iterations, measure=False):
        pass
    normalize_atoms(dictionary, activations)


def encode(
    backend: Backend, cost: Cost, dictionary: Array, activations: Array, iterations: int
) -> None:
    """Update X alone, for samples of unit mean."""
    updates = Updates(backend, cost, dictionary, activations, np.float32(RELATIVE_FLOOR))
    for _ in range(iterations):
        updates.step_activations(measure=False)


@kernel
def scale_factor(
    factor: np.ndarray, first: int, above: np.ndarray, below: np.ndarray, exponent: float
) -> None:
    """Update a factor's columns from ``first`` on. ``below`` may be one column for all."""
    width = above.shape[1]
    ratios = buffer_apart(width)
    for k in range(factor.shape[0]):
        row = factor[k, first:]
        if below.shape[1] > 1:
            for i in range(width):
                ratios[i] = above[k, i] / max(below[k, i], LEAST_DENOMINATOR)
        else:
            denominator = max(below[k, 0], LEAST_DENOMINATOR)
            for i in range(width):
                ratios[i] = above[k, i] / denominator
        if exponent == 2:
            for i in range(width):
                ratios[i] *= ratios[i]
        elif exponent == 0.5:
            for i in range(width):
                ratios[i] = np.sqrt(ratios[i])
        elif exponent == 2 / 3:
            for i in range(width):
                ratios[i] = two_thirds_power(ratios[i])
        elif exponent != 1:
            for i in range(width):
                ratios[i] = exponential(np.float32(exponent) * logarithm(ratios[i]))
        for i in range(width):
            row[i] = max(row[i] * min(ratios[i], LARGEST_RATIO), LEAST_ENTRY)


def _scale_arrays(factor: Array, first: int, above: Array, below: Array, exponent: float) -> None:
    ratios = (above / np.maximum(below, LEAST_DENOMINATOR)) ** exponent
    block = factor[:, first : first + above.shape[1]]
    block[:] = np.maximum(block * np.minimum(ratios, LARGEST_RATIO), LEAST_ENTRY)
