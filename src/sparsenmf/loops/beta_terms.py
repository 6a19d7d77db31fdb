"""The numerators, denominators and cost of any beta-divergence, on a part of the samples.

Factors come as rows: ``atoms`` has one for each feature, and ``codes`` one for each sample.
"""

from collections.abc import Callable

import numpy as np

from sparsenmf.backends.cpu.blocks import (
    block_size,
    for_blocks,
    map_blocks,
    samples_of,
    scratch,
    sum_blocks,
)
from sparsenmf.backends.cpu.jit import ONE, ZERO, kernel
from sparsenmf.backends.cpu.vector_math import exponential, exponential_slope, logarithm
from sparsenmf.backends.matrices import Matrix, dense_weights, is_sparse
from sparsenmf.backends.sparse import nonzeros
from sparsenmf.loops.cell_terms import BY_COST
from sparsenmf.loops.divergence import BLOCK, RUN
from sparsenmf.objectives.costs import beta_name
from sparsenmf.objectives.weights import Weights

# Called as step(block, terms): it changes that block of the codes. terms() gives their
# numerators and denominators, and the latter may be one row for all.
Terms = Callable[[], tuple[np.ndarray, np.ndarray]]
Step = Callable[[slice, Terms], None]

ROUNDING = np.float32(1e-6)


class _Cells:
    """The element-wise work between two products."""

    def __init__(self, beta: float, floor: np.float32, weighted: bool) -> None:
        self._named = None if weighted else BY_COST.get(str(beta_name(beta)))
        self._settings = floor, np.float32(beta)
        self.sides = 1 if self._named and not self._named.weighted_denominator else 2

    def weigh(self, s: np.ndarray, w: np.ndarray, z: np.ndarray) -> None:
        """Turn the model z[0] into s z^(beta - 2), and put z^(beta - 1) in any z[1]; times w."""
        if self._named:
            self._named.weigh(s, z, self._settings[0], False)
        else:
            _weigh(s, w, z, *self._settings)

    def cost(self, s: np.ndarray, w: np.ndarray, z: np.ndarray) -> float:
        if self._named:
            return self._named.weigh(s, z, self._settings[0], True)
        return _cost(s, w, z[0], *self._settings)


_UNWEIGHTED = np.empty(0, np.float32)
_UNWEIGHTED.flags.writeable = False


class DensePart:
    """The samples ``picks``, or all. Sparse ones are made dense a block at a time."""

    def __init__(
        self,
        data: Matrix,
        weights: Weights | None,
        picks: np.ndarray | None,
        beta: float,
        floor: np.float32,
    ) -> None:
        self.count = data.shape[1] if picks is None else len(picks)
        if is_sparse(data):
            (data, weights), picks = picked(data, weights, picks), None
        self._data, self._weights, self._picks = data, weights, picks
        self._cells = _Cells(beta, floor, weights is not None)
        blocks = -(-self.count // block_size(data, BLOCK))
        self._size = -(-self.count // blocks)

    def _rows(self, matrix: Matrix, block: slice, name: str) -> np.ndarray:
        if self._picks is None:
            return samples_of(matrix, block, name).ravel()
        rows = scratch(name, (block.stop - block.start, len(matrix)))
        rows = np.take(matrix.T, self._picks[block], axis=0, out=rows, mode="clip").ravel()
        rows.flags.writeable = False
        return rows

    def _load(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        samples, weights = self._rows(self._data, block, "samples"), _UNWEIGHTED
        if self._weights and is_sparse(self._data):
            weights = samples_of(dense_weights(self._weights, block), slice(None)).ravel()
        elif self._weights:
            weights = self._rows(self._weights.cells, block, "cell weights")
        return samples, weights

    def _model(self, atoms: np.ndarray, codes: np.ndarray) -> np.ndarray:
        cells = scratch("weights", (self._cells.sides, len(codes), len(atoms)))
        np.matmul(codes, atoms.T, out=cells[0])
        return cells

    def visit(self, atoms: np.ndarray, codes: np.ndarray, step: Step, learn: bool) -> list:
        """Step the codes. With ``learn``, return the atoms' numerators and denominators."""
        sums, sides = atoms.sum(axis=0, keepdims=True), self._cells.sides

        def work(block: slice) -> tuple[np.ndarray, ...]:
            loaded, x = self._load(block), codes[block]

            def weighed() -> np.ndarray:
                cells = self._model(atoms, x)
                self._cells.weigh(*loaded, cells.reshape(sides, -1))
                return cells

            def terms() -> tuple[np.ndarray, np.ndarray]:
                both = scratch("terms", (sides * len(x), x.shape[1]))
                np.matmul(weighed().reshape(-1, len(atoms)), atoms, out=both)
                return both[: len(x)], both[len(x) :] if sides == 2 else sums

            step(block, terms)
            if not learn:
                return ()
            found = weighed().transpose(0, 2, 1) @ x
            return found[0], found[1] if sides == 2 else x.sum(axis=0, keepdims=True)

        return sum_blocks(work, self.count, self._size)

    def cost(self, atoms: np.ndarray, codes: np.ndarray) -> float:
        def work(block: slice) -> float:
            cells = self._model(atoms, codes[block])
            return self._cells.cost(*self._load(block), cells.reshape(len(cells), -1))

        return sum(map_blocks(work, self.count, self._size))


class SparsePart:
    """The same at beta = 1, from the stored cells alone. Rows must be padded to whole vectors."""

    def __init__(
        self,
        data: Matrix,
        weights: Weights | None,
        picks: np.ndarray | None,
        beta: float,
        floor: np.float32,
    ) -> None:
        self._by_sample = picked(data, weights, picks)
        self._by_feature: tuple[Matrix, Weights | None] | None = None
        self._cells = _Cells(beta, floor, weights is not None)
        self._elsewhere = np.float32(weights.elsewhere if weights else 1)
        self.count = self._by_sample[0].shape[1]

    def _model(self, side: tuple, rows: np.ndarray, codes: np.ndarray, block: slice) -> tuple:
        data, weights = side
        stored = nonzeros.stored_range(data, block)
        cells = scratch("stored cells", (self._cells.sides, stored.stop - stored.start))
        nonzeros.fill_model(data, block, rows, codes[block], cells[0])
        return data.data[stored], weights.cells.data[stored] if weights else _UNWEIGHTED, cells

    def _terms(
        self, side: tuple, rows: np.ndarray, codes: np.ndarray, sums: np.ndarray, block: slice
    ) -> tuple[np.ndarray, np.ndarray]:
        values, weights, cells = self._model(side, rows, codes, block)
        self._cells.weigh(values, weights, cells)
        numerators = nonzeros.sum_rows(side[0], block, cells[0], rows, "sums")
        if not side[1]:
            return numerators, sums
        excess = nonzeros.sum_rows(side[0], block, weights - self._elsewhere, rows, "more sums")
        return numerators, np.maximum(excess + sums, ROUNDING * sums)

    def visit(self, atoms: np.ndarray, codes: np.ndarray, step: Step, learn: bool) -> list:
        """Step the codes. With ``learn``, return the atoms' numerators and denominators."""
        sums = self._elsewhere * column_sums(atoms)

        def improve(block: slice) -> None:
            step(block, lambda: self._terms(self._by_sample, atoms, codes, sums, block))

        for_blocks(improve, self.count, nonzeros.COLUMN_BLOCK)
        if not learn:
            return []
        data, weights = self._by_sample
        side = self._by_feature = self._by_feature or (
            nonzeros.transposed(data),
            weights and weights._replace(cells=nonzeros.transposed(weights.cells)),
        )
        sums = self._elsewhere * column_sums(codes)
        found = [np.empty_like(atoms), np.empty_like(atoms) if weights else sums]

        def gather(block: slice) -> None:
            found[0][block], denominators = self._terms(side, codes, atoms, sums, block)
            if weights:
                found[1][block] = denominators

        for_blocks(gather, len(atoms), nonzeros.COLUMN_BLOCK)
        return found

    def cost(self, atoms: np.ndarray, codes: np.ndarray) -> float:
        def work(block: slice) -> float:
            values, weights, cells = self._model(self._by_sample, atoms, codes, block)
            modelled = float(self._elsewhere) * cells[0].sum(dtype=np.float64)
            return self._cells.cost(values, weights, cells) - modelled

        whole = np.vdot(column_sums(atoms).astype(np.float64), column_sums(codes))
        stored = sum(map_blocks(work, self.count, nonzeros.COLUMN_BLOCK))
        return max(stored + float(self._elsewhere) * whole, 0.0)


def picked(
    data: Matrix, weights: Weights | None, picks: np.ndarray | None
) -> tuple[Matrix, Weights | None]:
    if picks is None:
        return data, weights
    cells = weights and weights._replace(cells=nonzeros.frozen(weights.cells[:, picks]))
    return nonzeros.frozen(data[:, picks]), cells


@kernel
def column_sums(rows: np.ndarray) -> np.ndarray:
    sums = np.zeros((1, rows.shape[1]))
    for n in range(len(rows)):
        for k in range(rows.shape[1]):
            sums[0, k] += rows[n, k]
    return sums.astype(np.float32)


@kernel
def _weigh(
    s: np.ndarray, w: np.ndarray, z: np.ndarray, floor: np.float32, beta: np.float32
) -> None:
    cells, powers, least = z[0], z[1], floor if beta < 1 else ZERO
    for m in range(s.size):
        model = max(cells[m], floor)
        power = exponential((beta - ONE) * logarithm(model))
        cells[m], powers[m] = max(s[m], least) / model * power, power
    for m in range(w.size):
        cells[m] *= w[m]
        powers[m] *= w[m]


@kernel
def _slope(t: np.float32) -> np.float32:
    """(e^t - 1) / t."""
    return exponential_slope(t) if abs(t) < np.float32(0.35) else (exponential(t) - ONE) / t


@kernel
def _cost(
    s: np.ndarray, w: np.ndarray, z: np.ndarray, floor: np.float32, beta: np.float32
) -> float:
    """The usual formula divides by beta (beta - 1), so each half of the range has its own form."""
    for m in range(s.size):
        model = max(z[m], floor)
        ratio = max(s[m], floor) / model
        log = logarithm(ratio)
        if beta < 0.5:
            relative = (ratio - ONE - log * _slope(beta * log)) / (ONE - beta)
        else:
            relative = (ratio * log * _slope((beta - ONE) * log) - (ratio - ONE)) / beta
        z[m] = relative * exponential(beta * logarithm(model))
    for m in range(w.size):
        z[m] *= w[m]
    total = 0.0
    for first in range(0, s.size, RUN):
        run, cost = z[first : first + RUN], ZERO
        for m in range(run.size):
            cost += run[m]
        total += float(cost)
    return total
