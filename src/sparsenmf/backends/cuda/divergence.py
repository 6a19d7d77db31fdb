"""The terms, costs and multiplicative updates of the divergences, as array code."""

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, contiguous, sum_of
from sparsenmf.backends.cuda.sides import Side, Tile, both_sides, model_of, projected
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.loops import divergence
from sparsenmf.loops.beta_terms import ROUNDING, Step, picked
from sparsenmf.objectives.costs import beta_name, find_cost
from sparsenmf.objectives.weights import Weights


def _column_sums(rows: Array) -> Array:
    """As a product, since CuPy shares out a sum by its few results."""
    return np.ones_like(rows, shape=(1, len(rows)), order="C") @ rows


class Terms:
    """One cost on one matrix. Sparse data suits only KL and Hellinger."""

    def __init__(self, cost: str | float, floor: np.float32) -> None:
        self._cost, self._floor = cost, floor
        self._beta = find_cost(cost).degree

    def of(self, side: Side, rows: Array, codes: Array, measure: bool = False) -> tuple:
        """The codes' numerators and denominators, which may be one row for all, and the cost."""
        rows = contiguous(rows) if side.is_sparse else rows
        numerators = np.zeros_like(codes, order="C")
        sums = _column_sums(rows)
        denominators = sums = side.elsewhere * sums if side.is_sparse else sums
        cost = self._cost_of_zeros(side, rows, codes) if measure else 0.0
        for tile in side.tiles(rows.shape[1]):
            panel = tile.panel(rows)
            model = np.maximum(model_of(panel, codes[tile.columns]), self._floor)
            cost += self._cost_of_tile(side, tile, model) if measure else 0.0
            above, below = self._weighed(tile, model)
            numerators[tile.columns] = projected(above, panel)
            if below is None:
                continue
            if denominators is sums:
                denominators = np.zeros_like(numerators) + sums
            if side.elsewhere:
                excess = projected(below - side.elsewhere, panel)
                denominators[tile.columns] = np.maximum(excess + sums, ROUNDING * sums)
            else:
                denominators[tile.columns] = projected(below, panel)
        return numerators, denominators, max(cost, 0.0)

    def cost(self, side: Side, rows: Array, codes: Array) -> float:
        rows = contiguous(rows) if side.is_sparse else rows
        cost = self._cost_of_zeros(side, rows, codes)
        for tile in side.tiles(rows.shape[1]):
            model = np.maximum(model_of(tile.panel(rows), codes[tile.columns]), self._floor)
            cost += self._cost_of_tile(side, tile, model)
        return max(cost, 0.0)

    def _weighed(self, tile: Tile, model: Array) -> tuple[Array, Array | None]:
        """What each cell counts for in a numerator and a denominator. None stands for ones."""
        above = (np.maximum(tile.values, self._floor) if self._beta < 1 else tile.values) / model
        below = tile.weights
        if self._cost == "hellinger":
            return np.sqrt(above), None
        if self._beta != 1:
            power = model ** (self._beta - 1)
            below = power if below is None else below * power
        return above if below is None else above * below, below

    def _cost_of_zeros(self, side: Side, rows: Array, codes: Array) -> float:
        if not side.elsewhere:
            return 0.0
        return sum_of(
            _column_sums(rows.astype(np.float64)) * _column_sums(codes.astype(np.float64))
        )

    def _cost_of_tile(self, side: Side, tile: Tile, model: Array) -> float:
        observed = (
            tile.values if self._cost == "hellinger" else np.maximum(tile.values, self._floor)
        )
        if not isinstance(self._cost, str):  # the general formula cancels near beta 0 and 1
            observed, model = observed.astype(np.float64), model.astype(np.float64)
        cells = find_cost(self._cost).of_cells(observed, model)
        cells = cells if tile.weights is None else cells * tile.weights
        return sum_of(cells - model if side.elsewhere else cells)


class Updates(divergence.Updates):
    """The two half-steps of one of the papers' divergences."""

    def __init__(
        self,
        kind: divergence.Divergence,
        data: Matrix,
        dictionary: Array,
        activations: Array,
        floor: np.float32 | None = None,
    ) -> None:
        super().__init__(kind, data, dictionary, activations, floor)
        self._terms = Terms(kind.cost, self.floor)
        self._by_sample, self._by_feature = both_sides(data)

    def _scale(self, rows: Array, numerators: Array, denominators: Array) -> None:
        ratios = numerators / np.maximum(denominators, divergence.LEAST_DENOMINATOR)
        ratios = ratios if self._power == 1 else ratios**self._power
        grown = rows * np.minimum(ratios, divergence.LARGEST_RATIO)
        rows[:] = np.maximum(grown, divergence.LEAST_ENTRY)

    def step_activations(self, measure: bool = True) -> float:
        codes = self.activations.T
        *terms, cost = self._terms.of(self._by_sample, self.atoms.T, codes, measure)
        self._scale(codes, *terms)
        return cost

    def cost(self) -> float:
        return self._terms.cost(self._by_sample, self.atoms.T, self.activations.T)

    def dictionary_terms(
        self, step_activations: bool = False, measure: bool = True
    ) -> tuple[Array, float]:
        if step_activations:
            self.step_activations(measure=False)
        *terms, cost = self._terms.of(self._by_feature, self.activations.T, self.atoms.T, measure)
        return terms, cost

    def step_dictionary(self, terms: Array) -> None:
        self._scale(self.atoms.T, *terms)


class Part:
    """What ``beta_terms.DensePart`` is on the CPU."""

    def __init__(
        self,
        data: Matrix,
        weights: Weights | None,
        picks: np.ndarray | None,
        beta: float,
        floor: np.float32,
    ) -> None:
        if is_sparse(data):
            data, weights = picked(data, weights, picks)
        elif picks is not None:
            data, weights = data[:, picks], weights and weights.of_columns(picks)
        self.count, self._terms = data.shape[1], Terms(beta_name(beta), floor)
        self._by_sample, self._by_feature = both_sides(data, weights)

    def visit(self, atoms: Array, codes: Array, step: Step, learn: bool) -> list:
        step(slice(0, self.count), lambda: self._terms.of(self._by_sample, atoms, codes)[:2])
        return list(self._terms.of(self._by_feature, codes, atoms)[:2]) if learn else []

    def cost(self, atoms: Array, codes: Array) -> float:
        return self._terms.cost(self._by_sample, atoms, codes)
