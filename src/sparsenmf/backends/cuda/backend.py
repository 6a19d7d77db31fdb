"""The passes on a GPU, as array code. Sparse data suits only the costs that skip its zeros."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparsenmf.backends.base import Backend, System, Terms
from sparsenmf.backends.cuda.arrays import Array, contiguous, sum_of, to_gpu
from sparsenmf.backends.cuda.divergence import terms_of
from sparsenmf.backends.cuda.kernels import sweep_newton
from sparsenmf.backends.cuda.least_squares import sweep_columns
from sparsenmf.backends.cuda.sides import Side
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.backends.sparse.layout import turned
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.weights import Weights


class CudaBackend(Backend):
    """Dense data moves to the card at once. Sparse data stays, and its tiles go there."""

    def __init__(self, data: Matrix, weights: Weights | None = None) -> None:
        if not is_sparse(data):
            data, weights = to_gpu(data), weights and Weights(to_gpu(weights.cells))
        super().__init__(data, weights)

    @cached_property
    def side(self) -> Side:
        return Side(self.data, self.weights)

    @cached_property
    def energy(self) -> float:
        return sum(sum_of(tile.values.astype(np.float64) ** 2) for tile in self.side.tiles(1)) / 2

    @cached_property
    def filled(self) -> int:
        return int(np.count_nonzero(self.data.data if is_sparse(self.data) else self.data))

    def _turned(self) -> Self:
        if is_sparse(self.data):
            return type(self)(*turned(self.data, self.weights))
        return type(self)(self.data.T, self.weights and Weights(self.weights.cells.T))

    def _of(self, samples: Any) -> Self:
        return type(self)(self.data[:, samples], self.weights and self.weights.of_columns(samples))

    def _parts(self, picks: list[np.ndarray]) -> list[Self]:
        return [self._of(samples) for samples in picks]

    def every(self, stride: int) -> Self:
        return self._of(slice(None, None, stride))

    def placed(self, array: Array) -> Array:
        return to_gpu(array)

    def pick(self, compiled: Any, arrays: Any, sparse: Any = None) -> Any:
        return arrays

    def product(self, factor: Array) -> Array:
        return self.side.product(contiguous(factor.T)).T

    def overlap(self, atoms: Array, activations: Array) -> float:
        return sum_of(self.product(atoms) * activations)

    def visit_products(
        self, atoms: Array, activations: Array, step: Callable | None, learn: bool = True
    ) -> list[Array]:
        if step:
            step(self.product(atoms), activations)
        return [activations @ activations.T, self.turned.product(activations)] if learn else []

    def sweep(self, system: System, start: Array, sweeps: int, step: Callable) -> float:
        x = start.copy()
        cost = sweep_columns(self.side, system, x, sweeps)
        step(0, x)
        return cost

    def visit_terms(
        self,
        cost: Cost,
        floor: np.float32,
        atoms: Array,
        codes: Array,
        step: Callable | None = None,
        learn: bool = False,
        measure: bool = False,
    ) -> Terms:
        if step or not learn:
            found = terms_of(
                cost, floor, self.side, atoms, codes, bool(step), measure and not learn
            )
        if step:
            step(slice(0, len(codes)), found.numerators, found.denominators)
        if learn:
            return terms_of(cost, floor, self.turned.side, codes, atoms, True, measure)
        return found

    def visit_samples(self, cost: Cost, dictionary: Array, activations: Array, step: Any) -> float:
        total = 0.0
        for tile in self.side.tiles(len(activations)):
            codes = activations.T[tile.columns].copy()
            total += step.run_on_arrays(sweep_newton, cost.level(tile.values), dictionary, codes)
            activations.T[tile.columns] = codes
        return total

    def sweep_atoms(
        self, cost: Cost, floor: np.float32, dictionary: Array, activations: Array
    ) -> float:
        total = 0.0
        for tile in self.turned.side.tiles(len(activations)):
            rows, levels = dictionary[tile.columns].copy(), cost.level(tile.values)
            models = sweep_newton(levels, rows, activations, floor)
            dictionary[tile.columns] = rows
            total += sum_of(cost.level_value(levels, models))
        return total


BACKEND = CudaBackend
