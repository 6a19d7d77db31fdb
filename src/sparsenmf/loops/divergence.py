"""Multiplicative updates for divergences that compare the data with the model cell by cell.

Each update multiplies a factor by (numerator / denominator) ** exponent, where both
terms are products of the other factor with weights computed from S and Z = AX.
A block of Z is made, turned into weights and used while it is still in cache.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sparsenmf.backends.cpu.blocks import samples_of, scratch, solver_block, sum_blocks
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import exponential, logarithm, two_thirds_power
from sparsenmf.backends.cuda.arrays import on_gpu
from sparsenmf.backends.matrices import RELATIVE_FLOOR, Matrix, is_sparse, model_floor

PAPER = "O'Hanlon and Sandler (2016)"
BLOCK = 384
RUN = 2048  # cells whose costs are summed in float32 before they join the float64 total
# Holding entries above this keeps denormals out of the products, and lets them grow back.
LEAST_ENTRY = np.float32(1e-17)
LEAST_DENOMINATOR = np.float32(1e-20)
LARGEST_RATIO = np.float32(1e12)


@dataclass(frozen=True)
class Divergence:
    """``weigh(s, z, floor, measure)`` turns the model z[0] into the numerator's weights.

    It puts the denominator's weights in z[1] if ``weighted_denominator`` (else they are
    all 1), and returns the cost if ``measure``. Cells come as flat arrays.
    """

    cost: str
    weigh: Callable[[np.ndarray, np.ndarray, np.float32, bool], float]
    exponent: float
    weighted_denominator: bool


class Updates:
    """The two half-steps of one divergence on one problem."""

    def __init__(
        self,
        divergence: Divergence,
        data: Matrix,
        dictionary: np.ndarray,
        activations: np.ndarray,
        floor: np.float32 | None = None,
    ) -> None:
        self.divergence, self.data = divergence, data
        self.atoms, self.activations = dictionary.T, activations
        self._block = solver_block(data, BLOCK)
        self.floor = model_floor(data) if floor is None else floor

    def _weights(
        self, samples: np.ndarray, block: slice, measure: bool
    ) -> tuple[np.ndarray, float]:
        sides = 1 + self.divergence.weighted_denominator
        weights = scratch("weights", (sides, *samples.shape))
        np.matmul(self.activations[:, block].T, self.atoms, out=weights[0])
        return weights, self.divergence.weigh(
            samples.ravel(), weights.reshape(sides, -1), self.floor, measure
        )

    def _step_block(
        self, samples: np.ndarray, block: slice, atom_sums: np.ndarray, measure: bool
    ) -> float:
        weights, cost = self._weights(samples, block, measure)
        stacked = weights.reshape(-1, weights.shape[2])
        terms = scratch("terms", (len(self.atoms), len(stacked)))
        np.matmul(self.atoms, stacked.T, out=terms)
        scale_factor(self.activations, block.start, len(samples), terms, atom_sums, self._power)
        return cost

    def _terms_of_block(self, samples: np.ndarray, block: slice) -> tuple[np.ndarray, float]:
        weights, cost = self._weights(samples, block, True)
        return self.activations[:, block] @ weights, cost

    @property
    def _power(self) -> float:
        return float(self.divergence.exponent)

    def step_activations(self, measure: bool = True) -> float:
        """Update X; return the cost from before the update."""
        atom_sums = self.atoms.sum(axis=1)

        def work(block: slice) -> tuple[float]:
            return (self._step_block(samples_of(self.data, block), block, atom_sums, measure),)

        return sum_blocks(work, self.data.shape[1], self._block)[0]

    def refit_activations(self, iterations: int) -> None:
        for _ in range(iterations):
            self.step_activations(measure=False)

    def cost(self) -> float:
        def work(block: slice) -> tuple[float]:
            return (self._weights(samples_of(self.data, block), block, True)[1],)

        return sum_blocks(work, self.data.shape[1], self._block)[0]

    def dictionary_terms(
        self, step_activations: bool = False, measure: bool = True
    ) -> tuple[np.ndarray, float]:
        """The numerator (and denominator) of A's update, and the cost.

        With ``step_activations``, X is updated first, in the same pass over the data.
        Without ``measure`` the cost may be left out.
        """
        atom_sums = self.atoms.sum(axis=1)

        def work(block: slice) -> tuple[np.ndarray, float]:
            samples = samples_of(self.data, block)
            if step_activations:
                self._step_block(samples, block, atom_sums, False)
            return self._terms_of_block(samples, block)

        terms, cost = sum_blocks(work, self.data.shape[1], self._block)
        return terms, cost

    def step_dictionary(self, terms: np.ndarray) -> None:
        usage = np.empty(0, np.float32) if len(terms) == 2 else self.activations.sum(axis=1)
        scale_factor(self.atoms, 0, self.atoms.shape[1], np.hstack(list(terms)), usage, self._power)


def updates_for(
    divergence: Divergence,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    floor: np.float32 | None = None,
) -> Updates:
    """Updates on the factors' device. They skip the zeros of sparse data, if the cost allows."""
    if on_gpu(dictionary):
        from sparsenmf.backends.cuda.divergence import Updates as OnGpu

        return OnGpu(divergence, data, dictionary, activations, floor)
    if is_sparse(data) and not divergence.weighted_denominator:
        from sparsenmf.loops.sparse_updates import SparseUpdates

        return SparseUpdates(divergence, data, dictionary, activations, floor)
    return Updates(divergence, data, dictionary, activations, floor)


def alternate(
    divergence: Divergence,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    iterations: int,
    measure: bool = True,
) -> Iterator[float]:
    """Update A, then X. One pass updates X, measures the cost and prepares A's next update."""
    updates = updates_for(divergence, data, dictionary, activations)
    if iterations:
        terms, _ = updates.dictionary_terms(measure=False)
    for _ in range(iterations):
        updates.step_dictionary(terms)
        terms, cost = updates.dictionary_terms(step_activations=True, measure=measure)
        yield cost


def encode(
    divergence: Divergence,
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    iterations: int,
) -> None:
    """Update X alone, for samples of unit mean."""
    updates = updates_for(divergence, data, dictionary, activations, np.float32(RELATIVE_FLOOR))
    updates.refit_activations(iterations)


@kernel
def scale_factor(
    factor: np.ndarray, first: int, width: int, terms: np.ndarray, sums: np.ndarray, exponent: float
) -> None:
    """Update ``width`` columns of a factor. Denominators follow the numerators in ``terms``,
    or else each row has one in ``sums``."""
    ratios = np.empty(width, np.float32)
    for k in range(factor.shape[0]):
        row, denominators = factor[k, first:], terms[k, width:]
        if denominators.size:
            for i in range(width):
                ratios[i] = terms[k, i] / max(denominators[i], LEAST_DENOMINATOR)
        else:
            denominator = max(sums[k], LEAST_DENOMINATOR)
            for i in range(width):
                ratios[i] = terms[k, i] / denominator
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
