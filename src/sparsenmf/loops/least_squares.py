"""Alternating least squares by coordinate descent, with extrapolation after Ang and Gillis (2019).

The two half-steps are alike. Each improves one factor, rank x length, against the columns of the
data or of its transpose.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparsenmf.backends.base import Backend, System
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.loops.penalties import ATOMS, CODES, Penalising
from sparsenmf.objectives.bound import Array, Bound
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.maths import ZERO
from sparsenmf.objectives.objective import Objective

SWEEPS = 5  # over a factor, for each product with the data
SQUARES = Objective(find_cost("euclidean"))
_FIRST_MOMENTUM, _GROWTH, _CEILING_GROWTH, _SHRINKAGE = 0.5, 1.05, 1.01, 1.5
# Momentum has overshot once a step gains less than this share of what the last one gained.
_STALL = 0.05
# Below this share of the data's energy, a cost from float32 Gram matrices is mostly rounding.
TRUSTED_COST = 2e-3
_WALL = np.float32(1e30)  # a slope that no entry climbs


class Hidden(NamedTuple):
    """Rectangles (rows, columns) that hold zeros, and cover each row and column exactly once."""

    places: Sequence[tuple[slice, slice]] = ()
    weight: float = 0.0  # what those zeros count for

    def turned(self) -> "Hidden":
        return self._replace(places=[(columns, rows) for rows, columns in self.places])


_NOTHING = Hidden()


class _Factor:
    """A factor as last solved for (``plain``) and as extrapolated from there (``ahead``)."""

    def __init__(
        self, backend: Backend, start: Array, hidden: Hidden, keeps_zeros: bool, held: int = 0
    ) -> None:
        self.plain, self.ahead = start.copy(), start.copy()
        self._backend, self._hidden, self._held = backend, hidden, held
        self._walls = _WALL * (start == 0) if keeps_zeros else None
        self._identity = backend.placed(np.eye(len(start), dtype=np.float32))
        self._advance = backend.pick(_advance, _advance_arrays)

    def rescale(self, scales: Array) -> None:
        self.plain *= scales
        self.ahead *= scales

    def _groups(self, other: Array) -> list[tuple[slice, Array]]:
        """Each group of columns, with the Gram matrix of the rows that count in it."""
        places, weight = self._hidden
        if not places:
            return [(slice(0, self.plain.shape[1]), other @ other.T)]
        parts = np.stack([other[:, rows] @ other[:, rows].T for rows, _ in places])
        others = self._backend.placed(1 - (1 - weight) * np.eye(len(parts), dtype=parts.dtype))
        grams = np.tensordot(others, parts, 1)
        return [(columns, gram) for (_, columns), gram in zip(places, grams, strict=True)]

    def step(self, other: Array, bound: Bound | None, momentum: float, sweeps: int) -> float:
        """Returns what ``Backend.sweep`` does."""
        slopes, ridge = self._walls, 0 * self._identity
        if bound:
            ridge += self._identity * bound.curvature
            ridge += 0 if bound.coupling is None else bound.coupling
            slopes = bound.slope + (ridge[:, :1] * 0 if slopes is None else slopes)
            slopes = np.broadcast_to(slopes.astype(np.float32), self.plain.shape)

        def advance(first: int, x: Array) -> None:
            self._advance(x, self.plain, self.ahead, first, np.float32(momentum))

        system = System(other, self._groups(other), slopes, ridge, self._held)
        return self._backend.sweep(system, self.ahead, sweeps, advance)

    def precise_cost(self, other: Array) -> float:
        """The cost of ``plain`` less the data's energy, in float64. It knows no weights."""
        other, x = other.astype(np.float64), self.plain.astype(np.float64)
        squares = sum((x[:, at] * (gram @ x[:, at])).sum() for at, gram in self._groups(other))
        return float(squares) / 2 - self._backend.overlap(other, x)


def descend(
    backend: Backend,
    objective: Objective,
    atoms: Array,
    activations: Array,
    iterations: int,
    sweeps: int = SWEEPS,
    hidden: Hidden = _NOTHING,
) -> Iterator[float]:
    """Improve both factors (rank x length) in place. The cost never rises."""
    x = _Factor(backend, activations, hidden, objective.keeps_zeros)
    a = _Factor(backend.turned, atoms, hidden.turned(), objective.keeps_zeros, objective.held)
    penalising = Penalising(objective, atoms, activations)
    energy = 0.0 if backend.weights else backend.energy

    def rescale(atoms: Array) -> None:
        for factor, scales in zip((a, x), penalising.scales(atoms, x.ahead), strict=True):
            factor.rescale(scales)

    def bound_on(side: int) -> Bound | None:
        if not penalising.is_active:
            return None
        if penalising.holds or side == CODES:
            rescale(a.ahead)
        return penalising.bound(side, a.ahead, x.ahead)

    def attempt(momentum: float) -> float:
        x.step(a.ahead, bound_on(CODES), momentum, sweeps)
        bound = bound_on(ATOMS)
        found = energy + a.step(x.ahead, bound, momentum, sweeps)
        found -= bound.value(a.plain) if bound else 0.0
        if energy and found < TRUSTED_COST * energy:
            found = energy + a.precise_cost(x.ahead)
        if penalising.holds:
            rescale(a.plain)
        return max(found, 0.0) + penalising.value(a.plain, x.ahead)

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


def _advance_arrays(new: Array, plain: Array, ahead: Array, first: int, momentum: float) -> None:
    block = slice(first, first + new.shape[1])
    ahead[:, block] = np.maximum(new + momentum * (new - plain[:, block]), 0)
    plain[:, block] = new
