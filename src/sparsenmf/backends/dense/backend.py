"""The passes over a NumPy array."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparsenmf.backends.cpu.blocks import map_blocks, padded, samples_of, scratch, sum_blocks
from sparsenmf.backends.cpu.cells import sum_of_squares
from sparsenmf.backends.cpu.coordinate_sweeps import sweep_weighted
from sparsenmf.backends.cpu.host import (
    CELL_BLOCK,
    NEWTON_BLOCK,
    PRODUCT_BLOCK,
    HostBackend,
    Product,
    copied_columns,
)
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.backends.dense.strips import sweep_strips
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.weights import Weights


class DenseBackend(HostBackend):
    @cached_property
    def energy(self) -> float:
        return sum_of_squares(self.data.ravel("K")) / 2

    @cached_property
    def filled(self) -> int:
        return int(np.count_nonzero(self.data))

    def _turned(self) -> Self:
        return type(self)(self.data.T, self.weights and Weights(self.weights.cells.T))

    def _parts(self, picks: list[np.ndarray]) -> list[Any]:
        weights = self.weights and Weights(np.asfortranarray(self.weights.cells))
        data = np.asfortranarray(self.data)
        return [_Part(data, weights, samples) for samples in picks]

    def every(self, stride: int) -> Self:
        weights = self.weights and self.weights.of_columns(slice(None, None, stride))
        return type(self)(self.data[:, ::stride].copy(order="F"), weights)

    def samples(self, block: slice) -> np.ndarray:
        return self._rows(self.data, block, "samples")

    def _sample_weights(self, block: slice) -> np.ndarray:
        assert self.weights
        return self._rows(self.weights.cells, block, "cell weights")

    def _rows(self, matrix: np.ndarray, block: slice, name: str) -> np.ndarray:
        return samples_of(matrix, block, name)

    def _products(self, factor: np.ndarray) -> Product:
        def product(block: slice) -> np.ndarray:
            cross = scratch("c", (len(factor), block.stop - block.start))
            return multiply(factor, self.data[:, block], out=cross)

        return product

    def _weighted_sweeps(self, other: np.ndarray) -> Callable[..., float]:
        return lambda block, *rest: sweep_weighted(
            other, self.samples(block), self._sample_weights(block), *rest
        )

    def product(self, factor: np.ndarray) -> np.ndarray:
        return multiply(factor, self.data, out=np.empty((len(factor), self.shape[1]), np.float32))

    def overlap(self, atoms: np.ndarray, activations: np.ndarray) -> float:
        def work(block: slice) -> float:
            return float(np.vdot(activations[:, block], atoms @ self.data[:, block]))

        return sum(map_blocks(work, self.shape[1], self.block_size(PRODUCT_BLOCK)))

    def visit_products(
        self, atoms: np.ndarray, activations: np.ndarray, step: Callable | None, learn: bool = True
    ) -> list[np.ndarray]:
        product = self._products(atoms)

        def work(block: slice) -> tuple[np.ndarray, ...]:
            x = copied_columns(activations, block)
            if step:
                step(product(block), x)
                activations[:, block] = x
            if not learn:
                return ()
            return x @ x.T, multiply(x, self.data[:, block].T, out=np.empty_like(atoms))

        return sum_blocks(work, self.shape[1], PRODUCT_BLOCK)

    def visit_samples(
        self, cost: Cost, dictionary: np.ndarray, activations: np.ndarray, step: Any
    ) -> float:
        atoms, sums = padded(dictionary.T, "atoms"), dictionary.sum(axis=0)

        def work(block: slice) -> float:
            codes = np.ascontiguousarray(activations[:, block].T)
            found = _run(step, cost, self.levels(cost, block), atoms, sums, codes)
            activations[:, block] = codes.T
            return found

        return sum(map_blocks(work, self.shape[1], NEWTON_BLOCK))

    def sweep_atoms(
        self, cost: Cost, floor: np.float32, dictionary: np.ndarray, activations: np.ndarray
    ) -> float:
        return sweep_strips(cost, floor, self.data, dictionary, activations)


class _Part(DenseBackend):
    """Some samples of data in Fortran order, for ``visit_terms``. It keeps no copy of them."""

    def __init__(self, data: np.ndarray, weights: Weights | None, picks: np.ndarray) -> None:
        super().__init__(data, weights)
        self._picks, self.shape = picks, (len(data), len(picks))

    @property
    def _cell_block(self) -> int:
        blocks = -(-self.shape[1] // self.block_size(CELL_BLOCK))
        return -(-self.shape[1] // blocks)

    def _rows(self, matrix: np.ndarray, block: slice, name: str) -> np.ndarray:
        rows = scratch(name, (block.stop - block.start, len(matrix)))
        rows = np.take(matrix.T, self._picks[block], axis=0, out=rows, mode="clip").view()
        rows.flags.writeable = False
        return rows


@kernel
def _run(
    step: Any,
    cost: Cost,
    levels: np.ndarray,
    atoms: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
) -> float:
    return step.run(cost, levels, atoms, sums, codes)


BACKEND = DenseBackend
