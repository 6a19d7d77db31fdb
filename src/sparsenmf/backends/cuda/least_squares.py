"""The half-steps of the Euclidean solvers."""

import numpy as np

from sparsenmf.backends.cpu.jit import TINY
from sparsenmf.backends.cuda.arrays import Array, contiguous, sum_of, to_gpu
from sparsenmf.backends.cuda.hoyer import project_rows
from sparsenmf.backends.cuda.sides import Side, Tile, model_of, projected
from sparsenmf.loops.alternating import Method
from sparsenmf.loops.coordinate_sweeps import ROUNDING
from sparsenmf.loops.least_squares import Hidden, group_grams
from sparsenmf.loops.penalties import Penalty


class Factor:
    """What ``least_squares.Factor`` is on the CPU."""

    def __init__(
        self, side: Side, start: Array, penalty: Penalty, hidden: Hidden, sweeps: int
    ) -> None:
        self.plain, self.ahead = start.copy(), start.copy()
        self._side, self._penalty, self._hidden = side, penalty, hidden
        self._settings = min(penalty.l1, 1e30), min(penalty.l2, 1e30), sweeps
        self._columns = [columns for _, columns in hidden] or [slice(None)]
        groups = np.zeros(side.count, np.int32)
        for group, columns in enumerate(self._columns):
            groups[columns] = group
        self._groups = to_gpu(groups)

    def step(self, other: Array, momentum: float) -> float:
        from sparsenmf.backends.cuda.kernels import sweep_least_squares

        grams, rows, x = group_grams(other, self._hidden), contiguous(other.T), self.ahead.copy()
        if self._side.is_weighted:
            tiles = self._side.tiles(len(x), own_grams=True)
            cost = sum(self._sweep_weighted(tile, grams, rows, x) for tile in tiles)
            cost += self._side.elsewhere * self._model_energy(grams, x)
        else:
            cross = contiguous(self._side.product(rows).T)
            sweep_least_squares(grams, self._groups, cross, x, *self._settings)
            cost = self._model_energy(grams, x) - sum_of(cross * x)
        self.ahead[:] = np.maximum(x + np.float32(momentum) * (x - self.plain), 0)
        self.plain[:] = x
        return cost + self._penalty.of(x)

    def precise_cost(self, other: Array, x: Array) -> float:
        other, exact = other.astype(np.float64), x.astype(np.float64)
        cross = self._side.product(contiguous(other.T)).T
        squares = self._model_energy(group_grams(other, self._hidden), exact)
        return squares - sum_of(cross * exact) + self._penalty.of(x)

    def _model_energy(self, grams: Array, x: Array) -> float:
        pairs = zip(grams, self._columns, strict=True)
        return sum(sum_of(x[:, columns] * (gram @ x[:, columns])) for gram, columns in pairs) / 2

    def _sweep_weighted(self, tile: Tile, grams: Array, rows: Array, x: Array) -> float:
        """Each column has its own Gram matrix. Returns the cost beyond that of ``elsewhere``."""
        from sparsenmf.backends.cuda.kernels import sweep_least_squares

        panel, elsewhere, weights = tile.panel(rows), self._side.elsewhere, tile.weights
        assert weights is not None
        shared, part = grams[self._groups[tile.columns]], x[:, tile.columns].copy()
        own = np.swapaxes(panel * (weights - elsewhere)[:, :, None], 1, 2) @ panel
        own += elsewhere * shared
        usual, curvatures = (np.diagonal(each, axis1=1, axis2=2) for each in (shared, own))
        # No known cell says anything about the other entries.
        is_known = curvatures + self._settings[1] > TINY + ROUNDING * elsewhere * usual
        part *= (is_known | (usual <= TINY)).T
        own *= is_known[:, :, None]
        cross = contiguous((projected(weights * tile.values, panel) * is_known).T)
        sweep_least_squares(
            own, to_gpu(np.arange(len(own), dtype="i4")), cross, part, *self._settings
        )
        x[:, tile.columns] = part
        model = model_of(panel, part.T)
        return sum_of(weights * (tile.values - model) ** 2 - elsewhere * model**2) / 2


def improve_activations(
    sides: tuple[Side, Side],
    atoms: Array,
    activations: Array,
    method: Method,
    steps: int,
    constraint: int,
    sparseness: float,
) -> list[Array]:
    """What ``alternating._improve_activations`` is on the CPU."""
    method.improve(atoms @ atoms.T, sides[0].product(contiguous(atoms.T)).T, activations, steps)
    if constraint in (1, 3):
        project_rows(activations if constraint == 1 else activations.T, sparseness)
    return [activations @ activations.T, sides[1].product(contiguous(activations.T)).T]
