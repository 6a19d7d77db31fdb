"""Multiplicative updates for any beta-divergence, sped up in two ways.

Each factor is extrapolated along its last change. Where samples are plentiful, the dictionary is
also updated after each shuffled part of them, from running sums of its terms.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.cpu.jit import ZERO
from sparsenmf.backends.cuda.arrays import beside, on_gpu
from sparsenmf.backends.matrices import RELATIVE_FLOOR, Matrix, is_sparse, mean_of, model_floor
from sparsenmf.loops import beta_steps
from sparsenmf.loops.beta_steps import LEAST_SHARE
from sparsenmf.loops.beta_terms import Terms
from sparsenmf.loops.penalties import Penalty, cheapest_scales
from sparsenmf.objectives.weights import Weights

PASSES = 3  # over the data in an iteration; measuring the cost takes a third of a pass
_MOMENTUM, _LEAST_MOMENTUM = 0.8, 0.3
_DECAY = 0.5  # of the running sums, at each part
_LIFT = 0.1  # see beta_steps.multiply
_MOST_PARTS = 16
_CELLS_AN_ENTRY = 8  # non-zero cells that a part must have for each entry of the dictionary
_SETTLED = 1e-3  # once an iteration gains less than this share, the parts' noise is in the way
_ENCODING_UPDATES = 60


class _Rows:
    """A factor with a row for each feature or sample, and its value before the last update."""

    def __init__(self, factor: np.ndarray, width: int, penalty: Penalty) -> None:
        self.rank, self.penalty, self._steps = len(factor), penalty, _steps_for(factor)
        self.least = np.float32(max(LEAST_SHARE * mean_of(factor), 1e-18))
        self.now, self.before = (self._steps.empty((factor.shape[1], width)) for _ in range(2))
        self.reset(factor)

    @property
    def factor(self) -> np.ndarray:
        return self.now[:, : self.rank].T

    def reset(self, factor: np.ndarray) -> None:
        self.now[:, self.rank :] = 0
        np.maximum(factor, self.least, out=self.factor)
        self.before[:] = self.now

    def rescale(self, scales: np.ndarray) -> None:
        self.now[:, : self.rank] *= scales
        self.before[:, : self.rank] *= scales

    def leap(self, rows: slice, momentum: float) -> None:
        if momentum:
            now, before = self.now[rows].ravel(), self.before[rows].ravel()
            self._steps.leap(now, before, np.float32(momentum))
        else:
            self.before[rows] = self.now[rows]

    def penalised(self, denominators: np.ndarray, rows: slice, share: float = 1.0) -> np.ndarray:
        if not any(self.penalty):
            return denominators
        l1, l2 = share * np.minimum(self.penalty, 1e30).astype(np.float32)
        return denominators + (l1 + l2 * self.now[rows])

    def published(self) -> np.ndarray:
        """Entries held at the floor are zeros."""
        return np.where(self.factor > self.least, self.factor, ZERO)


class _Descent:
    def __init__(
        self,
        data: Matrix,
        weights: Weights | None,
        atoms: np.ndarray,
        activations: np.ndarray,
        beta: float,
        penalties: tuple[Penalty, Penalty],
    ) -> None:
        rank, count = activations.shape
        self._steps = _steps_for(atoms)
        filled = int(np.count_nonzero(data.data if is_sparse(data) else data))
        room = min(filled // (_CELLS_AN_ENTRY * atoms.size), _MOST_PARTS)
        self.updates = 2 ** int(np.log2(room)) if room >= 4 else 1  # of the dictionary, in a pass
        self.order: Any = slice(None)
        picks: list[Any] = [None]
        if self.updates > 1:
            shuffled = np.random.default_rng(0).permutation(count)
            picks = [np.sort(part) for part in np.array_split(shuffled, self.updates)]
            self.order = np.concatenate(picks)
            if isinstance(data, np.ndarray):
                data = np.asfortranarray(data)
                weights = weights and Weights(np.asfortranarray(weights.cells))
        kind, width = self._steps.part_kind(data, beta, rank)
        floor = model_floor(data)
        self.parts = [kind(data, weights, part, beta, floor) for part in picks]
        ends = np.cumsum([part.count for part in self.parts])
        self.ranges = [slice(end - p.count, end) for p, end in zip(self.parts, ends, strict=True)]
        self.a = _Rows(atoms, width, penalties[0])
        self.x = _Rows(activations[:, self.order], width, penalties[1])
        self.memory = np.zeros_like(self.a.now)  # the running sum of the atoms' denominators

    def restart(self, atoms: np.ndarray, activations: np.ndarray) -> None:
        self.a.reset(atoms)
        self.x.reset(activations[:, self.order])
        self.memory[:] = 0

    def balance(self) -> None:
        a, x = self.a, self.x
        if any(a.penalty) and any(x.penalty):
            scales = cheapest_scales(a.penalty, a.factor, x.penalty, x.factor)
            a.rescale(scales)
            x.rescale(1 / scales)
            self.memory[:, : a.rank] /= scales

    def _step_codes(
        self, first: int, momentum: float, exponent: float, block: slice, terms: Terms
    ) -> None:
        x, rows = self.x, slice(first + block.start, first + block.stop)
        x.leap(rows, momentum)
        numerators, denominators = terms()
        self._steps.multiply(
            x.now[rows],
            numerators,
            x.penalised(denominators, rows),
            exponent,
            _LIFT if momentum else 0.0,
            x.least,
        )

    def sweep(self, momentum: float, exponent: float) -> None:
        """One pass over the data."""
        a, everything, size = self.a, slice(None), len(self.parts) // self.updates
        if self.updates == 1:
            a.leap(everything, momentum)
        for first in range(0, len(self.parts), size):
            found = []
            for part, rows in list(zip(self.parts, self.ranges, strict=True))[first : first + size]:
                step = partial(self._step_codes, rows.start, momentum, exponent)
                found.append(part.visit(a.now, self.x.now[rows], step, learn=True))
            numerators, denominators = (sum(t[1:], t[0]) for t in zip(*found, strict=True))
            denominators = a.penalised(denominators, everything, 1 / self.updates)
            if self.updates == 1:
                self._steps.multiply(
                    a.now, numerators, denominators, exponent, _LIFT if momentum else 0.0, a.least
                )
                continue
            self._steps.average(
                a.now, self.memory, numerators, denominators, _DECAY, _LIFT, a.least
            )
            a.before[:] = a.now

    def cost(self) -> float:
        a, x = self.a, self.x
        pairs = zip(self.parts, self.ranges, strict=True)
        fit = sum(part.cost(a.now, x.now[rows]) for part, rows in pairs)
        return fit + a.penalty.of(a.factor) + x.penalty.of(x.factor)


def _steps_for(factor: np.ndarray) -> Any:
    if not on_gpu(factor):
        return beta_steps
    from sparsenmf.backends.cuda import beta_steps as on_card

    return on_card


def descend(
    data: Matrix,
    weights: Weights | None,
    atoms: np.ndarray,
    activations: np.ndarray,
    beta: float,
    penalties: tuple[Penalty, Penalty],
    iterations: int,
) -> Iterator[float]:
    """Improve both factors (rank x length) in place. A step that raises the cost is undone."""
    state = _Descent(data, weights, atoms, activations, beta, penalties)
    # The exponent at which an update minimises a bound on the cost (Fevotte and Idier, 2011).
    safe = 1 / (3 - beta) if any(p.l2 for p in penalties) else 1 / max(2 - beta, 1)

    def attempt(momentum: float, exponent: float) -> float:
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


def encode(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    weights: Weights | None,
    beta: float,
    penalties: np.ndarray | None,
) -> None:
    """Update X alone, for samples of unit mean. ``penalties`` are L1 and L2 for each entry of X.

    An entry's momentum lasts only while the update agrees with it, so no sample needs a cost.
    """
    rank, steps = len(activations), _steps_for(dictionary)
    kind, width = steps.part_kind(data, beta, rank)
    part = kind(data, weights, None, beta, np.float32(RELATIVE_FLOOR))
    atoms, x = (np.pad(f, [(0, 0), (0, width - rank)]).copy() for f in (dictionary, activations.T))
    speeds = np.zeros_like(x)
    exponent = np.float32(1 if penalties is None or not penalties[1].any() else 1 / (3 - beta))
    penalties = beside(x, penalties) if penalties is not None else None

    def step(block: slice, terms: Terms) -> None:
        numerators, denominators = terms()
        if penalties is not None:
            l1, l2 = penalties
            denominators = np.broadcast_to(denominators, numerators.shape).copy()
            denominators[:, :rank] += l1.T[block] + l2.T[block] * x[block, :rank]
        steps.coast(x[block], speeds[block], numerators, denominators, exponent)

    for _ in range(_ENCODING_UPDATES):
        part.visit(atoms, x, step, learn=False)
    activations[:] = np.where(x > LEAST_SHARE, x, ZERO).T[:rank]
