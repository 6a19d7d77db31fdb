"""The passes over compressed columns, in time and memory that follow the stored cells.

A cost that cannot skip the zeros gets dense blocks of samples instead.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparsenmf.backends.base import Terms
from sparsenmf.backends.cpu.blocks import aligned, for_blocks, map_blocks, samples_of, scratch
from sparsenmf.backends.cpu.cells import UNWEIGHTED, measure_cells, sum_of_squares, totals
from sparsenmf.backends.cpu.host import (
    NEWTON_BLOCK,
    PRODUCT_BLOCK,
    HostBackend,
    copied_columns,
)
from sparsenmf.backends.cpu.newton import NewtonSweep
from sparsenmf.backends.exact import stored_cost
from sparsenmf.backends.matrices import LEAST_EXCESS, Matrix, dense_weights, frozen
from sparsenmf.backends.sparse import by_sample, nonzeros
from sparsenmf.backends.sparse.layout import turned
from sparsenmf.backends.sparse.nonzeros import COLUMN_BLOCK, Stored
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.weights import Weights

# Below this share of the model's sum, a float32 cost of the unstored cells is mostly rounding.
_TRUSTED_COST = 1e-4
_BLOCK_CELLS = 2**15, 2**18  # the range of a block of stored cells that needs a buffer
_MOST_COLUMNS = 2048


class SparseBackend(HostBackend):
    _sweep_block = COLUMN_BLOCK

    @cached_property
    def energy(self) -> float:
        return sum_of_squares(self.data.data) / 2

    @cached_property
    def filled(self) -> int:
        return int(np.count_nonzero(self.data.data))

    def _columns(self, columns: slice) -> tuple[Matrix, Weights | None]:
        if columns == slice(None):
            return self.data, self.weights
        return self.data[:, columns], self.weights and self.weights.of_columns(columns)

    def _turned(self) -> Any:
        return SparseBackend(*turned(*self._columns(slice(None))))

    def _parts(self, picks: list[np.ndarray]) -> list[Any]:
        return [_Part(self.data, self.weights, samples) for samples in picks]

    def every(self, stride: int) -> Self:
        data, weights = self._columns(slice(None, None, stride))
        return type(self)(frozen(data), weights)

    def pick(self, compiled: Any, arrays: Any, sparse: Any = None) -> Any:
        return sparse or compiled

    def stored(self, block: slice) -> Stored:
        starts = self.data.indptr[block.start : block.stop + 1]
        cells = slice(starts[0], starts[-1])
        weights = self.weights.cells.data[cells] if self.weights else UNWEIGHTED
        return Stored(starts - starts[0], self.data.indices[cells], self.data.data[cells], weights)

    def samples(self, block: slice) -> np.ndarray:
        return samples_of(self._columns(block)[0], slice(None))

    def _sample_weights(self, block: slice) -> np.ndarray:
        weights = self._columns(block)[1]
        assert weights
        return samples_of(dense_weights(weights, slice(None)), slice(None))

    @property
    def _elsewhere(self) -> np.float32:
        return np.float32(self.weights.elsewhere if self.weights else 1)

    def _products(self, factor: np.ndarray) -> Callable[..., np.ndarray]:
        rows = nonzeros.as_rows(factor, "rows")

        def product(block: slice, whole: np.ndarray | None = None) -> np.ndarray:
            sums = scratch("sums", (block.stop - block.start, rows.shape[1]))
            nonzeros.sum_rows(self.stored(block), rows, sums)
            out = scratch("c", (len(factor), len(sums))) if whole is None else whole
            nonzeros.from_rows(sums, out, 0 if whole is None else block.start)
            return out

        return product

    def _weighted_sweeps(self, other: np.ndarray) -> Callable[..., float]:
        rows = nonzeros.as_rows(other, "rows")
        return lambda block, *rest: by_sample.sweep_weighted(
            rows, self.stored(block), self._elsewhere, *rest
        )

    def product(self, factor: np.ndarray) -> np.ndarray:
        product, out = self._products(factor), np.empty((len(factor), self.shape[1]), np.float32)
        for_blocks(lambda at: product(at, out), self.shape[1], COLUMN_BLOCK)
        return out

    def overlap(self, atoms: np.ndarray, activations: np.ndarray) -> float:
        rows, codes = np.ascontiguousarray(atoms.T), np.ascontiguousarray(activations.T)
        return nonzeros.overlap(self.stored(slice(0, self.shape[1])), rows, codes)

    def visit_products(
        self, atoms: np.ndarray, activations: np.ndarray, step: Callable | None, learn: bool = True
    ) -> list[np.ndarray]:
        if step:
            product = self._products(atoms)

            def work(block: slice) -> None:
                x = copied_columns(activations, block)
                step(product(block), x)
                activations[:, block] = x

            for_blocks(work, self.shape[1], PRODUCT_BLOCK)
        return [activations @ activations.T, self.turned.product(activations)] if learn else []

    def rows(self, cost: Cost, length: int, rank: int) -> np.ndarray:
        rows = aligned((length, nonzeros.row_width(rank) if cost.zero_power == 1 else rank))
        rows[:] = 0
        return rows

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
        if cost.zero_power != 1:
            return super().visit_terms(cost, floor, atoms, codes, step, learn, measure)
        found = 0.0
        if step or not learn:
            found = self._visit_stored(cost, floor, atoms, codes, step, measure and not learn)
        if not learn:
            return Terms(None, None, found)
        numerators = np.empty_like(atoms)
        denominators = np.empty_like(atoms if self.weights else atoms[:1])

        def keep(block: slice, above: np.ndarray, below: np.ndarray) -> None:
            numerators[block], denominators[block if self.weights else slice(None)] = above, below

        found = self.turned._visit_stored(cost, floor, codes, atoms, keep, measure)
        return Terms(numerators, denominators, found)

    def _visit_stored(
        self,
        cost: Cost,
        floor: np.float32,
        fixed: np.ndarray,
        moving: np.ndarray,
        step: Callable | None,
        measure: bool,
    ) -> float:
        """A zero cell adds nothing to a numerator, and its model's value to the cost."""
        rows, codes = nonzeros.in_rows(fixed, "rows"), nonzeros.in_rows(moving, "codes")
        elsewhere, rank = self._elsewhere, fixed.shape[1]
        sums = elsewhere * totals(rows)

        def laid_out(terms: np.ndarray, name: str) -> np.ndarray:
            """As the factor is."""
            if moving.flags.c_contiguous:
                return np.ascontiguousarray(terms[:, :rank])
            out = scratch(name, (rank, len(terms)))
            nonzeros.from_rows(terms, out, 0)
            return out.T

        def work(block: slice) -> float:
            stored, x = self.stored(block), codes[block]
            above = scratch("sums", x.shape) if step else x[:0]
            model = scratch("stored cells", (stored.values.size * measure,))
            nonzeros.sum_terms(cost, floor, stored, rows, x, above, model)
            if step:
                below = sums[:, :rank]
                if self.weights:
                    below, excess = scratch("more sums", x.shape), stored.weights - elsewhere
                    excess.flags.writeable = False  # one type, so one compilation
                    nonzeros.sum_rows(stored._replace(values=excess), rows, below)
                    below = laid_out(np.maximum(below + sums, LEAST_EXCESS * sums), "below")
                step(block, laid_out(above, "above"), below)
            if not measure:
                return 0.0
            modelled = float(elsewhere) * model.sum(dtype=np.float64)
            return measure_cells(cost, stored.values, stored.weights, model, floor) - modelled

        if not measure:
            return sum(map_blocks(work, self.shape[1], self._stored_block))
        whole = float(elsewhere) * nonzeros.model_sum(rows, codes)
        found = whole + sum(map_blocks(work, self.shape[1], self._stored_block))
        if found < _TRUSTED_COST * whole:
            data, weights = self._columns(slice(None))
            return stored_cost(cost, data, rows, codes.T, weights, floor)
        return found

    @property
    def _stored_block(self) -> int:
        cells = min(max(self.data.nnz // 16, _BLOCK_CELLS[0]), _BLOCK_CELLS[1])
        return min(max(cells * self.data.shape[1] // max(self.data.nnz, 1), 1), _MOST_COLUMNS)

    def visit_samples(
        self, cost: Cost, dictionary: np.ndarray, activations: np.ndarray, step: Any
    ) -> float:
        rows, sums = nonzeros.as_rows(dictionary.T, "rows"), dictionary.sum(axis=0)

        def work(block: slice) -> float:
            codes = np.ascontiguousarray(activations[:, block].T)
            found = by_sample.run_condensed(step, cost, self.stored(block), rows, sums, codes)
            activations[:, block] = codes.T
            return found

        return sum(map_blocks(work, self.shape[1], NEWTON_BLOCK))

    def sweep_atoms(
        self, cost: Cost, floor: np.float32, dictionary: np.ndarray, activations: np.ndarray
    ) -> float:
        unused = ~activations.any(axis=1)
        kept = dictionary[:, unused]
        self.turned.visit_samples(cost, activations.T, dictionary.T, NewtonSweep(floor))
        dictionary[:, unused] = kept
        return self.visit_terms(cost, floor, dictionary, activations.T, measure=True).cost


class _Part(SparseBackend):
    """Some samples, for ``visit_terms``. Only their transpose is a copy."""

    def __init__(self, data: Matrix, weights: Weights | None, picks: np.ndarray) -> None:
        super().__init__(data, weights)
        self._picks, self.shape = picks, (data.shape[0], len(picks))

    def _columns(self, columns: slice) -> tuple[Matrix, Weights | None]:
        picks = self._picks[columns]
        return self.data[:, picks], self.weights and self.weights.of_columns(picks)

    def stored(self, block: slice) -> Stored:
        data, picks = self.data, self._picks[block]
        starts = np.zeros(len(picks) + 1, data.indptr.dtype)
        np.cumsum(data.indptr[picks + 1] - data.indptr[picks], out=starts[1:])

        def gathered(cells: np.ndarray, name: str) -> np.ndarray:
            out = scratch(name, (int(starts[-1]),), cells.dtype).view()
            nonzeros.gather(cells, data.indptr, picks, out)
            out.flags.writeable = False
            return out

        weights = gathered(self.weights.cells.data, "weights") if self.weights else UNWEIGHTED
        return Stored(
            starts, gathered(data.indices, "places"), gathered(data.data, "values"), weights
        )


BACKEND = SparseBackend
