"""Hide a tenth of a matrix, fit the rest at growing ranks, and measure the error on that tenth.

Rows and columns are shuffled and cut into ten groups each. A fold hides each row group in one
column group, as Wold (1978) does. All samples of a group then share one Gram matrix, so a fit
costs no more than a plain one, and sparse data needs no list of its hidden zeros.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.backends.matrices import Matrix, dense_weights, frozen, is_sparse, stored_model
from sparsenmf.backends.registry import backend_for
from sparsenmf.core.reading import profiles
from sparsenmf.loops.least_squares import SQUARES, Hidden, descend
from sparsenmf.objectives.weights import Weights

PARTS = 10
MAX_ITERATIONS = 300
WINDOW, TOLERANCE = 5, 1e-3  # a fit ends when WINDOW iterations gain less than this share
ROUNDING = 1e-11  # of a cost, as a share of the data's energy
SEED_POOL = 1000  # samples examined when choosing new atoms
_DENSE_CELLS = 2**20  # a hidden rectangle up to this size is compared cell by cell


def part_count(shape: tuple[int, ...]) -> int:
    return min(PARTS, max(shape))


class Fold:
    """``rows`` and ``columns`` are the shuffled orders, which all folds share.

    The hidden cells count in the fit as zeros of weight ``damping``.
    """

    def __init__(
        self,
        data: Matrix,
        weights: Weights | None,
        rows: np.ndarray,
        columns: np.ndarray,
        number: int,
        device: str = "cpu",
        damping: float = 0.0,
        fixed: np.ndarray | None = None,
    ) -> None:
        parts = part_count(data.shape)
        across, along = (np.arange(parts + 1) * side // parts for side in data.shape)
        groups = [[slice(*ends) for ends in pairwise(edges.tolist())] for edges in (across, along)]
        self.hidden = [(groups[0][(g + number) % parts], groups[1][g]) for g in range(parts)]
        self.known, self.truth = self._split(data, rows, columns)
        self.hidden_weights: list[Weights | None] = [None] * parts
        if weights:
            cells, hidden = self._split(weights.cells, rows, columns)
            self.hidden_weights = [Weights(part, weights.elsewhere) for part in hidden]
            weights = Weights(cells, weights.elsewhere)
        self._backend = backend_for(self.known, weights, device)
        self._damping = damping
        self._fixed = np.zeros((0, len(rows))) if fixed is None else profiles(fixed)[rows].T
        self._largest = self.known.max()

    def _split(self, matrix: Matrix, rows: np.ndarray, columns: np.ndarray) -> tuple[Matrix, list]:
        """The shuffled matrix less its hidden rectangles, and those."""
        if not is_sparse(matrix):
            known = matrix.T[np.ix_(columns, rows)].T
            hidden = [known[place].copy() for place in self.hidden]
            for place in self.hidden:
                known[place] = 0
            known.flags.writeable = False
            return known, hidden
        shuffled = matrix[:, columns][rows].sorted_indices()
        listed = shuffled.tocoo()
        widths = [place[1].stop - place[1].start for place in self.hidden]
        first, end = (
            np.repeat(np.array([getattr(place[0], edge) for place in self.hidden], "i4"), widths)
            for edge in ("start", "stop")
        )
        kept = (listed.row < first[listed.col]) | (listed.row >= end[listed.col])
        cells = listed.data[kept], (listed.row[kept], listed.col[kept])
        known = type(matrix)(cells, shape=matrix.shape)
        return frozen(known), [shuffled[place] for place in self.hidden]

    def errors(self, ranks: Iterable[int], rng: np.random.Generator) -> Iterator[np.ndarray]:
        """For each of the increasing ranks: the count of the hidden cells, the sum of their
        squared errors, and the sum of the squares of those."""
        atoms, objective = self._fixed, SQUARES._replace(held=len(self._fixed))
        activations = np.zeros((len(atoms), self.known.shape[1]), np.float32)
        backend, hidden = self._backend, Hidden(self.hidden, self._damping)
        for rank in ranks:
            atoms, activations = map(backend.placed, self._grow(atoms, activations, rank, rng))
            costs = []
            for cost in descend(
                backend, objective, atoms, activations, MAX_ITERATIONS, hidden=hidden
            ):
                costs.append(cost)
                too_little = TOLERANCE * cost + ROUNDING * backend.energy
                if len(costs) > WINDOW and costs[-1 - WINDOW] - cost <= too_little:
                    break
            atoms, activations = to_host(atoms), to_host(activations)
            rectangles = zip(self.hidden, self.truth, self.hidden_weights, strict=True)
            yield np.sum(
                [
                    self._error_sums(truth, weights, atoms[:, rows].T, activations[:, columns])
                    for (rows, columns), truth, weights in rectangles
                ],
                axis=0,
            )

    def _grow(
        self, atoms: np.ndarray, activations: np.ndarray, rank: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add atoms from what the model leaves unexplained, favouring the worst-fitted samples."""
        pool, count = rng.permutation(self.known.shape[1])[:SEED_POOL], rank - len(atoms)
        residual, factors = self.known[:, pool], (atoms.T, activations[:, pool])
        if is_sparse(residual):
            residual.data = np.maximum(residual.data - stored_model(residual, *factors), 0)
        else:
            residual = np.maximum(residual - np.matmul(*factors), 0, dtype=np.float64)
        energy = (residual * residual).sum(axis=0) + np.finfo(float).tiny
        drawn = residual[:, rng.choice(len(pool), count, p=energy / energy.sum())].T
        new_atoms = drawn.toarray() if is_sparse(drawn) else drawn
        new_atoms *= rng.uniform(0.5, 1.5, new_atoms.shape)  # a sample may be drawn twice
        peaks = new_atoms.max(axis=1, keepdims=True)
        new_atoms /= np.where(peaks > 0, peaks, 1)
        grown = np.ascontiguousarray(np.vstack([atoms, new_atoms], dtype=np.float32))
        return grown, np.pad(activations, [(0, count), (0, 0)])

    def _error_sums(
        self, truth: Matrix, weights: Weights | None, left: np.ndarray, right: np.ndarray
    ) -> np.ndarray:
        left, right = left.astype(np.float64), right.astype(np.float64)
        cells, of_zeros = len(left) * right.shape[1], np.zeros(3)
        if is_sparse(truth) and cells > _DENSE_CELLS:
            values, model = truth.data, stored_model(truth, left, right)
            counts = weights.cells.data if weights else np.ones(truth.nnz)
            if (zeros := cells - truth.nnz) and (not weights or weights.elsewhere):
                squares = max(np.vdot(left.T @ left, right @ right.T) - model @ model, 0)
                of_zeros[:] = zeros, squares, squares**2 / zeros  # the last is a lower bound
        else:
            values, model = truth.toarray() if is_sparse(truth) else truth, left @ right
            counts = dense_weights(weights, slice(None)) if weights else np.ones(model.shape)
        # An atom that rests on hidden cells alone can predict anything there.
        squares = counts * (np.minimum(model, self._largest) - values) ** 2
        return np.add(
            of_zeros, [np.count_nonzero(counts), squares.sum(), np.vdot(squares, squares)]
        )
