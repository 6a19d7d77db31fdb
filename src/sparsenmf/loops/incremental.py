"""Fit data that is seen a group of blocks at a time, after Neal and Hinton (1998).

The latest sums of every group are kept, and the atoms follow from their total after each group.
So the atoms change within a pass, and yet the order of the samples biases nothing.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops.block_steps import Divergence, Pace, Steps, Sums
from sparsenmf.loops.penalties import ATOMS, CODES, Penalising
from sparsenmf.objectives.bound import Bound
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import Penalty, penalties_of

_FIRST_MOMENTUM, _LEAST_MOMENTUM = 0.7, 0.1  # with sums a pass old, more would overshoot
_FADING, _LEAST_BLUR = 0.3, 1e-5


@dataclass(frozen=True)
class Visit:
    """All that a block is sent."""

    steps: Steps
    options: dict[str, Any]  # they name the penalties, whose modules would not pickle
    atoms: np.ndarray
    scales: Any = 1.0  # a change of scale that the block's activations have not had yet
    slope: Any = 0.0  # what they pay for the atoms' penalty, while their sums are held
    pace: Pace = field(default_factory=Pace)
    learns: bool = True

    def __call__(self, backend: Backend, codes: np.ndarray) -> tuple[Sums, np.ndarray]:
        codes, penalty = np.multiply(codes, self.scales, order="C"), penalties_of(self.options)[1]
        bound = penalty.bound(codes).plus(Bound(self.slope))
        cost = self.steps.improve(backend, self.atoms, codes, bound, self.pace)
        terms = self.steps.terms(backend, self.atoms, codes) if self.learns else [np.zeros(1)] * 2
        parts = np.hstack(penalty.bound(codes).parts(codes))
        uses = np.column_stack([codes.sum(axis=1, dtype=np.float64), parts])
        return Sums(terms[0], terms[1], uses, cost + penalty.value(codes) - parts.sum()), codes


@dataclass(frozen=True)
class _Paid(Penalty):
    """The activations' penalty, as one on a single column that holds their sums."""

    uses: Any = None

    def bound(self, factor: np.ndarray) -> Bound:
        sums, linear, squares = self.uses.T[:, :, None]
        sums = np.where(sums > 0, sums, 1)
        return Bound(linear / sums, 2 * squares / sums**2)


@dataclass
class Learner:
    """The atoms, and the sums that they follow from. It holds nothing of the data's length."""

    steps: Steps
    objective: Objective
    options: dict[str, Any]
    atoms: np.ndarray
    sums: list[Sums]  # one for each group
    held_sums: np.ndarray  # of the atoms and of the activations, for where one has a penalty
    blur: float = 0.0  # multiplicative updates see each entry raised to this share of its row
    momentum: float = _FIRST_MOMENTUM
    scales: Any = 1.0
    before: np.ndarray | None = None  # the atoms as the last pass began
    then: np.ndarray | None = None  # and as it ended

    @property
    def total(self) -> Sums:
        return sum(self.sums[1:], self.sums[0])

    def _penalising(self, uses: np.ndarray | None) -> Penalising:
        on_atoms, on_codes = self.objective.penalties
        objective = self.objective._replace(penalties=(on_atoms, _Paid(on_codes.terms, uses)))
        return Penalising(objective, *self.held_sums[:, :, None])

    def visit(self, is_cold: bool = False, learns: bool = True) -> Visit:
        atoms, held, slope = self.atoms.copy(), self.objective.held, 0.0
        if learns and self.before is not None and self.then is not None:
            atoms = self.steps.ahead(atoms, self.then, self.before, self.momentum)
        if learns and isinstance(self.steps, Divergence):
            np.maximum(atoms, self._least_entries(), out=atoms)
        atoms[:held] = self.atoms[:held]
        if self.objective.penalties[ATOMS] and not self.objective.penalties[CODES]:
            sums = self.held_sums[1, :, None]
            slope = self._penalising(None).bound(CODES, self.atoms, sums).gradient(sums)
        pace = Pace(is_cold, is_safe=not self.momentum)
        return Visit(self.steps, self.options, atoms, self.scales, slope, pace, learns)

    def _least_entries(self) -> np.ndarray:
        """An entry that a sample left at zero would else stay there."""
        sizes = self.atoms.sum(axis=1, keepdims=True)
        shares = (self.atoms / np.where(sizes > 0, sizes, 1)).mean(axis=0)
        return np.float32(max(self.blur, _LEAST_BLUR)) * sizes * (shares + 1e-3 / len(shares))

    def take(self, group: int, sums: Sums) -> None:
        """Replace a group's sums, and update the atoms."""
        self.sums[group] = sums
        total = self.total
        bound = Bound()
        if any(self.objective.penalties):
            bound = self._penalising(total.uses).bound(ATOMS, self.atoms, total.uses[:, :1])
            if not self.objective.penalties[ATOMS]:  # as for the activations, the slope alone
                bound = Bound(bound.gradient(self.atoms))
        self.steps.update(self.atoms, total, bound, self.objective.held)

    def end_pass(self, has_gained: bool) -> None:
        self.before, self.then = self.then, self.atoms.copy()
        self.blur *= _FADING
        if not has_gained:
            self.before = None
            self.momentum = self.momentum / 2 if self.momentum > _LEAST_MOMENTUM else 0.0

    def balance(self, has_terms: bool = True) -> None:
        """Settle the scale under penalties. The next visits bring it to the activations."""
        if not any(self.objective.penalties):
            return
        uses = np.sum([each.uses for each in self.sums], axis=0)
        self._rescale(*self._penalising(uses).scales(self.atoms, uses[:, :1]), has_terms)

    def keep_atom_sums(self) -> None:
        """Without penalties the scale is free, and would drift over an endless run of batches."""
        sums, wanted = self.atoms.sum(axis=1), self.held_sums[0]
        grown = np.divide(sums, wanted, out=np.ones_like(sums), where=sums * wanted > 0)[:, None]
        self._rescale(1 / grown, grown)

    def _rescale(self, on_atoms: np.ndarray, on_codes: np.ndarray, has_terms: bool = True) -> None:
        self.scales = on_codes
        for atoms in (self.atoms, self.before, self.then):
            if atoms is not None:
                atoms *= on_atoms
        powers = self.scales.astype(np.float64) ** [1, 1, 2]
        self.sums = [
            self.steps.rescaled(each, self.scales) if has_terms else each for each in self.sums
        ]
        self.sums = [replace(each, uses=each.uses * powers) for each in self.sums]

    def cost(self) -> float:
        """With the penalties. Each group's part is under the atoms that it was last sent."""
        paid = sum(each.cost + each.uses[:, 1:].sum() for each in self.sums)
        return float(paid + self.objective.penalties[ATOMS].value(self.atoms))
