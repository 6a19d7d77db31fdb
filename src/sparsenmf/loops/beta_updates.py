"""Multiplicative updates for any beta-divergence, sped up in two ways.

Each factor is extrapolated along its last change. Where samples are plentiful, the dictionary is
also updated after each shuffled part of them, from running sums of its terms.
"""

from collections.abc import Iterator

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.matrices import RELATIVE_FLOOR, mean_of
from sparsenmf.loops import beta_steps as steps
from sparsenmf.loops.beta_steps import LEAST_SHARE
from sparsenmf.loops.penalties import ATOMS, CODES, Penalising
from sparsenmf.objectives.bound import Array
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ZERO
from sparsenmf.objectives.objective import Objective

PASSES = 3  # over the data in an iteration; measuring the cost takes a third of a pass
_MOMENTUM, _LEAST_MOMENTUM = 0.8, 0.3
_DECAY = np.float32(0.5)  # of the running sums, at each part
_LIFT = 0.1  # see beta_steps.multiply
_MOST_PARTS = 16
_CELLS_AN_ENTRY = 8  # non-zero cells that a part must have for each entry of the dictionary
_SETTLED = 1e-3  # once an iteration gains less than this share, the parts' noise is in the way
_ENCODING_UPDATES = 30


class _Rows:
    """A factor with a row for each feature or sample, and its value before the last update."""

    def __init__(self, backend: Backend, objective: Objective, factor: Array, held: int) -> None:
        self.rank, length = factor.shape
        # Where the data has cells far below its mean, the factors must reach as much further.
        depth = float(backend.floor) / (RELATIVE_FLOOR * (backend.mean or 1))
        self.least = np.float32(max(max(LEAST_SHARE * mean_of(factor), 1e-18) * depth, 1e-30))
        self.now, self.before = (backend.rows(objective.cost, length, self.rank) for _ in range(2))
        self._is_free = factor > 0 if objective.keeps_zeros else None
        self._leap = backend.pick(steps.leap, steps.leap_arrays)
        self._multiply = backend.pick(steps.multiply, steps.multiply_arrays)
        self.reset(factor)
        self._held = self.now[:, :held].copy()

    @property
    def factor(self) -> Array:
        return self.now[:, : self.rank].T

    def reset(self, factor: Array) -> None:
        np.maximum(factor, self.least, out=self.factor)
        if self._is_free is not None:
            np.multiply(self.factor, self._is_free, out=self.factor)
        self.before[:] = self.now

    def rescale(self, scales: Array) -> None:
        self.now[:, : self.rank] *= scales.T
        self.before[:, : self.rank] *= scales.T

    def leap(self, rows: slice, momentum: float) -> None:
        if momentum:
            self._leap(self.now[rows].ravel(), self.before[rows].ravel(), np.float32(momentum))
        else:
            self.before[rows] = self.now[rows]

    def penalised(self, above: Array, below: Array, gradient: Array) -> Array:
        """The denominators with a penalty's gradient. Any part below zero joins the numerators."""
        below = np.broadcast_to(below, above.shape).copy()
        below[:, : self.rank] += np.maximum(gradient, 0).T
        above[:, : self.rank] -= np.minimum(gradient, 0).T
        return below

    def multiply(self, rows: Array, above: Array, below: Array, pace: tuple[float, float]) -> None:
        self._multiply(rows, above, below, *pace, self.least)
        if self._held.size:
            rows[:, : self._held.shape[1]] = self._held

    def published(self) -> Array:
        """Entries held at the floor are zeros."""
        return np.where(self.factor > self.least, self.factor, ZERO)


class _Descent:
    def __init__(self, backend: Backend, objective: Objective, atoms: Array, codes: Array) -> None:
        room = min(backend.filled // (_CELLS_AN_ENTRY * atoms.size), _MOST_PARTS)
        self.updates = 2 ** int(np.log2(room)) if room >= 4 else 1  # of the dictionary, in a pass
        self.order, parts = backend.parts(self.updates)
        ends = np.cumsum([part.shape[1] for part in parts])
        self.parts = [(p, slice(end - p.shape[1], end)) for p, end in zip(parts, ends, strict=True)]
        self.a = _Rows(backend, objective, atoms, objective.held)
        self.x = _Rows(backend, objective, codes[:, self.order], 0)
        self.penalising = Penalising(objective, atoms, codes)
        # The running sum of the atoms' denominators.
        self.memory = backend.rows(objective.cost, atoms.shape[1], len(atoms))
        self._remember = backend.pick(steps.remember, steps.remember_arrays)
        self._measure = objective.cost, backend.floor

    def restart(self, atoms: Array, activations: Array) -> None:
        self.a.reset(atoms)
        self.x.reset(activations[:, self.order])
        self.memory[:] = 0

    def balance(self, *terms: Array) -> None:
        """``terms`` of the atoms' update follow the activations' scale, as the memory does."""
        on_atoms, on_codes = self.penalising.scales(self.a.factor, self.x.factor)
        self.a.rescale(on_atoms)
        self.x.rescale(on_codes)
        for each in (self.memory, *terms):
            each[:, : self.a.rank] *= on_codes.T

    def _visit(self, part: Backend, rows: slice, momentum: float, pace: tuple) -> tuple:
        """Update a part's activations, and return its terms of the atoms' update."""
        x, codes, gradient = self.x, self.x.now[rows], None
        x.leap(rows, momentum)
        if self.penalising.is_active:
            factor = x.factor[:, rows]
            gradient = self.penalising.bound(CODES, self.a.factor, factor).gradient(factor)

        def step(block: slice, above: Array, below: Array) -> None:
            if gradient is not None:
                below = x.penalised(above, below, gradient[:, block])
            x.multiply(codes[block], above, below, pace)

        return part.visit_terms(*self._measure, self.a.now, codes, step, learn=True)[:2]

    def sweep(self, momentum: float, exponent: float) -> None:
        """One pass over the data."""
        a, size, holds = self.a, len(self.parts) // self.updates, self.penalising.holds
        pace = exponent, _LIFT if momentum else 0.0
        if self.updates == 1:
            a.leap(slice(None), momentum)
        if holds:
            self.balance()
        for first in range(0, len(self.parts), size):
            group = self.parts[first : first + size]
            above, below = self._visit(*group[0], momentum, pace)
            for part, rows in group[1:]:
                more_above, more_below = self._visit(part, rows, momentum, pace)
                above += more_above
                below += more_below
            if holds and self.updates == 1:
                self.balance(above, below)
            if self.penalising.is_active:
                codes = self.x.factor[:, group[0][1].start : group[-1][1].stop]
                bound = self.penalising.bound(ATOMS, a.factor, codes, 1 / self.updates)
                below = a.penalised(above, below, bound.gradient(a.factor))
            if self.updates == 1:
                a.multiply(a.now, above, below, pace)
                continue
            self._remember(self.memory, above, below, _DECAY)
            a.multiply(a.now, above, self.memory, (1.0, _LIFT))
            a.before[:] = a.now

    def cost(self) -> float:
        if self.penalising.holds:
            self.balance()
        fit = sum(
            part.visit_terms(*self._measure, self.a.now, self.x.now[rows], measure=True).cost
            for part, rows in self.parts
        )
        return fit + self.penalising.value(self.a.factor, self.x.factor)


def descend(
    backend: Backend, objective: Objective, atoms: Array, activations: Array, iterations: int
) -> Iterator[float]:
    """Improve both factors (rank x length) in place. A step that raises the cost is undone."""
    state = _Descent(backend, objective, atoms, activations)
    # The exponent at which an update minimises a bound on the cost (Fevotte and Idier, 2011).
    safe = objective.cost.exponent
    for penalty, factor in zip(objective.penalties, (atoms, activations), strict=True):
        if penalty and penalty.bound(factor).parts(factor)[1].any():
            safe = min(safe, 1 / (3 - objective.cost.degree))

    def attempt(momentum: float, exponent: float) -> float:
        if all(objective.penalties):
            state.balance()
        for _ in range(PASSES):
            state.sweep(momentum, exponent)
        return state.cost()

    cost, momentum = state.cost(), _MOMENTUM
    for _ in range(iterations):
        found = attempt(momentum, 1.0)
        while not found <= cost and (state.updates > 1 or momentum):
            state.restart(atoms, activations)
            if state.updates > 1:
                state.updates //= 2
            else:
                momentum = momentum * 0.8 if momentum > _LEAST_MOMENTUM else 0.0
            found = attempt(momentum, 1.0)
        if not found <= cost:
            state.restart(atoms, activations)
            found = attempt(0.0, safe)
        if found <= cost:
            if state.updates > 1 and cost - found < _SETTLED * cost:
                state.updates //= 2
            cost, momentum = found, min(max(momentum * 1.02, _LEAST_MOMENTUM), _MOMENTUM)
            atoms[:], activations[:, state.order] = state.a.published(), state.x.published()
        yield cost


def encode(backend: Backend, cost: Cost, dictionary: Array, activations: Array) -> None:
    """Bring X alone near its minimum, for samples of unit mean.

    An entry's momentum lasts only while the update agrees with it, so no sample needs a cost.
    """
    rank, coast = len(activations), backend.pick(steps.coast, steps.coast_arrays)
    atoms, x = (backend.rows(cost, length, rank) for length in backend.shape)
    atoms[:, :rank], x[:, :rank], speeds = dictionary, activations.T, np.zeros_like(x)

    def step(block: slice, numerators: Array, denominators: Array) -> None:
        coast(x[block], speeds[block], numerators, denominators, np.float32(1))

    for _ in range(_ENCODING_UPDATES):
        backend.visit_terms(cost, np.float32(RELATIVE_FLOOR), atoms, x, step)
    activations[:] = np.where(x > LEAST_SHARE, x, ZERO).T[:rank]
