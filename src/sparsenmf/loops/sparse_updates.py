"""Multiplicative KL and Hellinger updates on sparse data.

A zero cell adds nothing to a numerator and its model value to the cost, and the denominators are
sums of the other factor. So the model is needed at the stored cells only.
"""

from functools import cached_property

import numpy as np

from sparsenmf.backends.cpu.blocks import map_blocks, scratch
from sparsenmf.backends.matrices import Matrix
from sparsenmf.backends.sparse import nonzeros
from sparsenmf.loops.divergence import Divergence, Updates, scale_factor


def numerators(
    divergence: Divergence,
    data: Matrix,
    rows: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    out: np.ndarray | None,
    measure: bool,
) -> float:
    """Fill ``out`` (rank x columns) with the numerators for ``codes``.

    With ``measure``, return by how much the cost exceeds the sum of the model.
    """

    def work(block: slice) -> float:
        values = data.data[nonzeros.stored_range(data, block)]
        cells = scratch("stored cells", (1, values.size))
        nonzeros.fill_model(data, block, rows, codes[block], cells[0])
        modelled = cells.sum(dtype=np.float64) if measure else 0.0
        cost = divergence.weigh(values, cells, floor, measure) - modelled
        if out is not None:
            sums = nonzeros.sum_rows(data, block, cells[0], rows, "sums")
            nonzeros.from_rows(sums, out, block.start)
        return cost

    return sum(map_blocks(work, data.shape[1], nonzeros.COLUMN_BLOCK))


def model_sum(atoms: np.ndarray, activations: np.ndarray) -> float:
    return float(atoms.sum(axis=1, dtype=np.float64) @ activations.sum(axis=1, dtype=np.float64))


class SparseUpdates(Updates):
    """The same two half-steps, in time that follows the stored cells."""

    _atom_rows: np.ndarray | None = None
    _code_rows: np.ndarray | None = None

    @cached_property
    def _by_feature(self) -> Matrix:
        return nonzeros.transposed(self.data)

    def _pass(self, by_feature: bool, out: np.ndarray | None, measure: bool) -> float:
        atoms = self._atom_rows = nonzeros.as_rows(self.atoms, self._atom_rows)
        codes = self._code_rows = nonzeros.as_rows(self.activations, self._code_rows)
        side = (self._by_feature, codes, atoms) if by_feature else (self.data, atoms, codes)
        excess = numerators(self.divergence, *side, self.floor, out, measure)
        return max(excess + model_sum(self.atoms, self.activations), 0.0) if measure else 0.0

    def step_activations(self, measure: bool = True) -> float:
        terms = np.empty_like(self.activations)
        cost = self._pass(False, terms, measure)
        sums = self.atoms.sum(axis=1)
        scale_factor(self.activations, 0, terms.shape[1], terms, sums, self._power)
        return cost

    def refit_activations(self, iterations: int) -> None:
        atoms, sums = nonzeros.as_rows(self.atoms), self.atoms.sum(axis=1)
        terms, codes = np.empty_like(self.activations), None
        for _ in range(iterations):
            codes = nonzeros.as_rows(self.activations, codes)
            numerators(self.divergence, self.data, atoms, codes, self.floor, terms, False)
            scale_factor(self.activations, 0, terms.shape[1], terms, sums, self._power)

    def cost(self) -> float:
        return self._pass(False, None, True)

    def dictionary_terms(
        self, step_activations: bool = False, measure: bool = True
    ) -> tuple[np.ndarray, float]:
        if step_activations:
            self.step_activations(measure=False)
        terms = np.empty((1, *self.atoms.shape), np.float32)
        return terms, self._pass(True, terms[0], True)
