"""What the backends in main memory share: passes that take the samples a block at a time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend, SampleStep, System, Terms
from sparsenmf.backends.cpu.blocks import block_size, map_blocks, padded, scratch, sum_blocks
from sparsenmf.backends.cpu.cells import UNWEIGHTED, measure_cells, totals, weigh_cells
from sparsenmf.backends.cpu.coordinate_sweeps import sweep
from sparsenmf.backends.cpu.jit import compile_methods
from sparsenmf.objectives.cost import Cost

PRODUCT_BLOCK, CELL_BLOCK, NEWTON_BLOCK = 512, 384, 256  # samples
Product = Callable[[slice], np.ndarray]
compile_methods(SampleStep)


class HostBackend(Backend):
    """Solvers that run only on the CPU may also use ``samples``, ``levels`` and ``block_size``."""

    @abstractmethod
    def samples(self, block: slice) -> np.ndarray:
        """A block as dense, contiguous, read-only rows."""

    @abstractmethod
    def _sample_weights(self, block: slice) -> np.ndarray:
        """Its weights, in the same form."""

    @abstractmethod
    def _products(self, factor: np.ndarray) -> Product:
        """A function that gives ``factor @ data[:, block]``, in a buffer that it reuses."""

    @abstractmethod
    def _weighted_sweeps(self, other: np.ndarray) -> Callable[..., float]:
        """A function of (block, *the arguments of ``sweep_weighted`` from ``gram`` on)."""

    def block_size(self, usual: int) -> int:
        """Up to ``usual`` samples, but few enough that a dense copy of them stays small."""
        return block_size(self, usual)

    @property
    def _sweep_block(self) -> int:
        return self.block_size(PRODUCT_BLOCK) if self.weights else PRODUCT_BLOCK

    @property
    def _cell_block(self) -> int:
        return self.block_size(CELL_BLOCK)

    def levels(self, cost: Cost, block: slice) -> np.ndarray:
        """A block in the form that the cost's Newton steps take, as padded rows."""
        return padded(cost.level(self.samples(block)), "levels")

    def placed(self, array: np.ndarray) -> np.ndarray:
        return array

    def pick(self, compiled: Any, arrays: Any, sparse: Any = None) -> Any:
        return compiled

    def sweep(self, system: System, start: np.ndarray, sweeps: int, step: Callable) -> float:
        other, _, slopes, ridge, held = system
        prepared: Callable = self._weighted_sweeps(other) if self.weights else self._products(other)

        def sweep_plain(block: slice, x: np.ndarray) -> float:
            cross = prepared(block)
            if slopes is not None:
                cross -= slopes[:, block]
            groups = _groups_in(system, block)
            return sum(
                sweep(g + ridge, cross, x, at.start, at.stop, sweeps, held) for at, g in groups
            )

        def sweep_weighted(block: slice, x: np.ndarray) -> float:
            codes, cost = x.T.copy(), 0.0
            linear = np.zeros_like(codes) if slopes is None else slopes[:, block].T.copy()
            for at, gram in _groups_in(system, block):
                part = slice(block.start + at.start, block.start + at.stop)
                cost += prepared(part, gram, ridge, linear[at], codes[at], sweeps, held)
            x[:] = codes.T
            return cost

        def work(block: slice) -> float:
            x = copied_columns(start, block)
            cost = sweep_weighted(block, x) if self.weights else sweep_plain(block, x)
            step(block.start, x)
            return cost

        return sum(map_blocks(work, self.shape[1], self._sweep_block))

    def visit_terms(
        self,
        cost: Cost,
        floor: np.float32,
        atoms: np.ndarray,
        codes: np.ndarray,
        step: Callable | None = None,
        learn: bool = False,
        measure: bool = False,
    ) -> Terms:
        """A block of the model is made, turned into weights and used while it is still in cache.

        Terms come in the memory order of their factor.
        """
        (features, rank), by_rows = atoms.shape, codes.flags.c_contiguous
        sides = 1 if cost.is_flat() and not self.weights else 2
        sums = totals(atoms) if sides == 1 else None

        def work(block: slice) -> tuple:
            x, s = codes[block], self.samples(block).ravel()
            w = self._sample_weights(block).ravel() if self.weights else UNWEIGHTED
            cells = scratch("cells", (sides, len(x), features))
            z = cells.reshape(sides, -1)

            def weigh(measures: bool) -> float:
                np.matmul(x, atoms.T, out=cells[0])
                if not self.weights:
                    return weigh_cells(cost, s, z, floor, measures or cost.is_free_to_measure)
                found = measure_cells(cost, s, w, z[0], floor) if measures else 0.0
                weigh_cells(cost, s, z, floor, False)
                z[0] *= w
                np.multiply(w, 1 if cost.is_flat() else z[1], out=z[1])
                return found

            if learn or step:
                found = weigh(measure and not (learn and step))
            else:
                np.matmul(x, atoms.T, out=cells[0])
                found = measure_cells(cost, s, w, z[0], floor)
            if step:
                stacked, count = cells.reshape(-1, features), sides * len(x)
                if by_rows:
                    both = np.matmul(stacked, atoms, out=scratch("terms", (count, rank)))
                else:
                    both = np.matmul(atoms.T, stacked.T, out=scratch("terms", (rank, count))).T
                step(block, both[: len(x)], both[len(x) :] if sums is None else sums)
                found = weigh(measure) if learn else found
            if not learn:
                return found, 0.0
            return found, cells.transpose(0, 2, 1) @ x if by_rows else (x.T @ cells).swapaxes(1, 2)

        found, terms = sum_blocks(work, self.shape[1], self._cell_block)
        if not learn:
            return Terms(None, None, found)
        return Terms(terms[0], terms[1] if sums is None else totals(codes), found)


def copied_columns(factor: np.ndarray, block: slice) -> np.ndarray:
    """A contiguous copy, in a buffer that is reused."""
    x = scratch("x", (len(factor), block.stop - block.start))
    x[:] = factor[:, block]
    return x


def _groups_in(system: System, block: slice) -> Iterator[tuple[slice, np.ndarray]]:
    """Each group in a block: where in the block it lies, and its Gram matrix."""
    for columns, gram in system.groups:
        start, stop = max(columns.start, block.start), min(columns.stop, block.stop)
        if start < stop:
            yield slice(start - block.start, stop - block.start), gram
