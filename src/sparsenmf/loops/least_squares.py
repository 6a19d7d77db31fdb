"""Alternating least squares by coordinate descent, with extrapolation after Ang and Gillis (2019).

The two half-steps are alike. Each improves one factor, rank x length, against the columns of the
data or of its transpose.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import block_size, map_blocks, samples_of, scratch
from sparsenmf.backends.cpu.jit import ZERO, kernel
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.backends.cuda.arrays import beside
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.backends.sparse import nonzeros
from sparsenmf.loops.coordinate_sweeps import sweep, sweep_stored, sweep_weighted
from sparsenmf.loops.penalties import NO_PENALTY, Penalty, cheapest_scales
from sparsenmf.objectives.weights import Weights

SWEEPS = 5  # over a factor, for each product with the data
_BLOCK = 512
_FIRST_MOMENTUM, _GROWTH, _CEILING_GROWTH, _SHRINKAGE = 0.5, 1.05, 1.01, 1.5
# Momentum has overshot once a step gains less than this share of what the last one gained.
_STALL = 0.05
# Below this share of the data's energy, a cost from float32 Gram matrices is mostly rounding.
_TRUSTED_COST = 2e-3

Hidden = Sequence[tuple[slice, slice]]  # rectangles of cells that do not count: (rows, columns)


def group_grams(other: np.ndarray, hidden: Hidden) -> np.ndarray:
    """For each group of columns, the Gram matrix of the rows that count in it."""
    if not hidden:
        return (other @ other.T)[None]
    parts = np.stack([other[:, rows] @ other[:, rows].T for rows, _ in hidden])
    return np.tensordot(beside(other, 1 - np.eye(len(parts), dtype=parts.dtype)), parts, 1)


class Factor:
    """A factor as last solved for (``plain``) and as extrapolated from there (``ahead``)."""

    def __init__(
        self,
        data: Matrix,
        weights: Weights | None,
        start: np.ndarray,
        penalty: Penalty,
        hidden: Hidden,
        sweeps: int,
    ) -> None:
        self.plain, self.ahead = start.copy(), start.copy()
        self.data, self.weights, self.penalty = data, weights, penalty
        self._hidden = hidden
        self._settings = *np.minimum(penalty, 1e30).astype(np.float32), sweeps
        self._rows: np.ndarray | None = None
        self._block = nonzeros.COLUMN_BLOCK if is_sparse(data) else _BLOCK
        if weights and not is_sparse(data):
            self._block = block_size(data, _BLOCK)

    def step(self, other: np.ndarray, momentum: float) -> float:
        """Returns the cost with this factor's penalty; without weights, less the data's energy."""
        grams = group_grams(other, self._hidden)
        if is_sparse(self.data):
            self._rows = nonzeros.as_rows(other, self._rows)

        def work(block: slice) -> float:
            x = scratch("x", (len(other), block.stop - block.start))
            x[:] = self.ahead[:, block]
            groups = self._groups(grams, block)
            if self.weights:
                cost = self._sweep_weighted(self.weights, other, groups, block, x)
            else:
                cross = self._cross(other, block)
                cost = sum(sweep(gram, cross, x, *ends, *self._settings) for gram, *ends in groups)
            _advance(x, self.plain, self.ahead, block.start, np.float32(momentum))
            return cost

        return sum(map_blocks(work, self.data.shape[1], self._block))

    def _groups(self, grams: np.ndarray, block: slice) -> Iterator[tuple[np.ndarray, int, int]]:
        """Each group in a block: its Gram matrix, and where in the block it starts and stops."""
        for gram, (_, columns) in zip(grams, self._hidden or [(block, block)], strict=True):
            start, stop = max(columns.start, block.start), min(columns.stop, block.stop)
            if start < stop:
                yield gram, start - block.start, stop - block.start

    def _cross(self, other: np.ndarray, block: slice) -> np.ndarray:
        cross = scratch("c", (len(other), block.stop - block.start))
        if self._rows is None:
            return multiply(other, self.data[:, block], out=cross)
        values = self.data.data[nonzeros.stored_range(self.data, block)]
        sums = nonzeros.sum_rows(self.data, block, values, self._rows, "sums")
        nonzeros.from_rows(sums, cross, 0)
        return cross

    def _sweep_weighted(
        self, weights: Weights, other: np.ndarray, groups: Iterator, block: slice, x: np.ndarray
    ) -> float:
        data, codes, cost = self.data, x.T.copy(), 0.0
        for gram, start, stop in groups:
            part, rest = slice(block.start + start, block.start + stop), codes[start:stop]
            if self._rows is None:
                cells = samples_of(data, part), samples_of(weights.cells, part, "cell weights")
                cost += sweep_weighted(other, *cells, gram, rest, *self._settings)
            else:
                starts, elsewhere = data.indptr[part.start :], np.float32(weights.elsewhere)
                stored = starts, data.indices, data.data, weights.cells.data
                cost += sweep_stored(self._rows, *stored, gram, elsewhere, rest, *self._settings)
        x[:] = codes.T
        return cost

    def precise_cost(self, other: np.ndarray, x: np.ndarray) -> float:
        """What ``step`` returns without weights, in float64."""
        other, count = other.astype(np.float64), self.data.shape[1]
        grams = group_grams(other, self._hidden)

        def work(block: slice) -> float:
            part = x[:, block].astype(np.float64)
            squares = sum(
                np.vdot(part[:, start:stop], gram @ part[:, start:stop])
                for gram, start, stop in self._groups(grams, block)
            )
            return float(squares / 2 - np.vdot(part, other @ self.data[:, block]))

        size = count if is_sparse(self.data) else block_size(self.data, _BLOCK)
        return sum(map_blocks(work, count, size)) + self.penalty.of(x)


class LeastSquares:
    """One problem, which may be solved from several starts.

    ``hidden`` rectangles must hold zeros, and cover each row and each column exactly once.
    """

    def __init__(
        self, data: Matrix, weights: Weights | None = None, hidden: Hidden = (), gpu: bool = False
    ) -> None:
        self._hidden, self._is_weighted = hidden, weights is not None
        self._factors: list[Callable[..., Any]]  # makers of the activations' and of the atoms'
        if gpu:
            from sparsenmf.backends.cuda import least_squares, sides

            both = sides.both_sides(data, weights)
            self._factors = [partial(least_squares.Factor, side) for side in both]
            self.energy = both[0].energy()
            return
        turn = nonzeros.transposed if is_sparse(data) else np.transpose
        turned = turn(data), weights and weights._replace(cells=turn(weights.cells))
        self._factors = [partial(Factor, data, weights), partial(Factor, *turned)]
        cells = data.data[:, None] if is_sparse(data) else data
        self.energy = float(np.einsum("ij,ij->", cells, cells, dtype=np.float64)) / 2

    def solve(
        self,
        atoms: np.ndarray,
        activations: np.ndarray,
        iterations: int,
        sweeps: int,
        on_atoms: Penalty = NO_PENALTY,
        on_codes: Penalty = NO_PENALTY,
    ) -> Iterator[float]:
        """Improve both factors (rank x length) in place. The cost never rises."""
        x = self._factors[0](activations, on_codes, self._hidden, sweeps)
        a = self._factors[1](atoms, on_atoms, [p[::-1] for p in self._hidden], sweeps)

        def attempt(momentum: float) -> float:
            if any(on_atoms) and any(on_codes):
                scales = cheapest_scales(on_atoms, a.ahead, on_codes, x.ahead)[:, None]
                for factor, scale in ((a, scales), (x, 1 / scales)):
                    factor.plain *= scale
                    factor.ahead *= scale
            x.step(a.ahead, momentum)
            offset = on_codes.of(x.ahead) + (0 if self._is_weighted else self.energy)
            found = offset + a.step(x.ahead, momentum)
            if found < _TRUSTED_COST * self.energy and not self._is_weighted:
                found = offset + a.precise_cost(x.ahead, a.plain)
            return max(found, 0.0)

        def keep(found: float) -> float:
            if found <= cost:
                atoms[:], activations[:] = a.plain, x.ahead
            return min(found, cost)

        cost, gain, momentum, ceiling = np.inf, 0.0, _FIRST_MOMENTUM, 1.0
        for iteration in range(iterations):
            before, cost = cost, keep(attempt(momentum if iteration else 0))
            if before - cost > _STALL * gain:
                momentum = min(momentum * _GROWTH, ceiling)
                ceiling = min(ceiling * _CEILING_GROWTH, 1.0)
            else:
                # A plain step follows at once, or the stall would look like convergence.
                momentum, ceiling = momentum / _SHRINKAGE, momentum
                a.plain[:] = a.ahead[:] = atoms
                x.plain[:] = x.ahead[:] = activations
                cost = keep(attempt(0))
            gain = before - cost if iteration > 1 else 0.0
            yield cost


@kernel
def _advance(
    new: np.ndarray, plain: np.ndarray, ahead: np.ndarray, first: int, momentum: np.float32
) -> None:
    for k in range(len(new)):
        old, extrapolated = plain[k, first:], ahead[k, first:]
        for t in range(new.shape[1]):
            extrapolated[t] = max(new[k, t] + momentum * (new[k, t] - old[t]), ZERO)
            old[t] = new[k, t]
