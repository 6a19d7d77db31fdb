"""The steps of ``hals`` and ``beta``, split so that only sums pass between blocks of samples.

A block's activations are improved against fixed atoms, which gives the block's ``Sums``. The atoms
follow from the sums of all blocks, without the data. Factors are rank x length.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sparsenmf.backends.base import Backend, System
from sparsenmf.backends.cpu.coordinate_sweeps import sweep
from sparsenmf.loops import beta_steps
from sparsenmf.loops.beta_steps import LEAST_DENOMINATOR, LEAST_SHARE
from sparsenmf.loops.least_squares import SWEEPS, TRUSTED_COST
from sparsenmf.objectives.bound import Bound
from sparsenmf.objectives.cost import Cost

# A read of the block costs more than any of these, so each read gets several.
_WARM_SWEEPS, _COLD_SWEEPS = 15, 40
_WARM_UPDATES, _COLD_UPDATES = 3, 10
_MOMENTUM, _LIFT, _COLD_LIFT, _RIDGE = 0.8, 0.1, 0.01, 1e-6


@dataclass(frozen=True)
class Sums:
    """What some samples say of the atoms."""

    above: np.ndarray  # rank x features: XS', or the atoms times their numerators
    below: np.ndarray  # XX', or the denominators
    # Columns with each atom's sum of activations, and the linear and square parts of its penalty.
    uses: np.ndarray
    cost: float  # without those two parts

    def __add__(self, other: "Sums") -> "Sums":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Sums(*(mine + theirs for mine, theirs in pairs))

    def __mul__(self, share: float) -> "Sums":
        return Sums(*(part * float(share) for part in vars(self).values()))


class Squares:
    """Coordinate descent."""

    def improve(
        self, backend: Backend, atoms: np.ndarray, codes: np.ndarray, bound: Bound, pace: "Pace"
    ) -> float:
        """Change the activations in place, and return the cost without the penalty."""
        gram = atoms @ atoms.T
        if pace.is_cold:
            np.maximum(backend.product(_inverse(atoms)), 0, out=codes)

        def keep(first: int, x: np.ndarray) -> None:
            codes[:, first : first + x.shape[1]] = x

        slopes, ridge = _quadratic(bound, codes)
        system = System(atoms, [(slice(0, codes.shape[1]), gram)], slopes, ridge)
        sweeps = _COLD_SWEEPS if pace.is_cold else _WARM_SWEEPS
        cost = backend.energy + backend.sweep(system, codes, sweeps, keep) - bound.value(codes)
        if cost < TRUSTED_COST * backend.energy:
            a, x = atoms.astype(np.float64), codes.astype(np.float64)
            cost = backend.energy + np.vdot(a @ a.T, x @ x.T) / 2 - backend.overlap(a, x)
        return max(float(cost), 0.0)

    def terms(self, backend: Backend, atoms: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
        return backend.visit_products(atoms, codes, None)[::-1]

    def update(self, atoms: np.ndarray, sums: Sums, bound: Bound, held: int) -> None:
        slopes, ridge = _quadratic(bound, atoms)
        cross = np.subtract(sums.above, slopes, order="C")
        sweep(sums.below + ridge, cross, atoms, 0, atoms.shape[1], 2 * SWEEPS, held)

    def ahead(
        self, atoms: np.ndarray, then: np.ndarray, before: np.ndarray, by: float
    ) -> np.ndarray:
        """The atoms, moved on by this share of their way from ``before`` to ``then``."""
        return np.maximum(atoms + np.float32(by) * (then - before), 0)

    def rescaled(self, sums: Sums, on_codes: np.ndarray) -> Sums:
        return replace(sums, above=sums.above * on_codes, below=sums.below * on_codes * on_codes.T)

    def resting_at(self, atoms: np.ndarray, sums: Sums) -> Sums:
        """Sums of this weight, from which these very atoms follow."""
        return replace(sums, above=sums.below @ atoms)


@dataclass(frozen=True)
class Pace:
    is_cold: bool = False  # the block has no activations yet
    is_safe: bool = False  # take only steps that are sure to lower the cost


@dataclass(frozen=True)
class Divergence:
    """Multiplicative updates."""

    cost: Cost
    floor: np.float32

    def improve(
        self, backend: Backend, atoms: np.ndarray, codes: np.ndarray, bound: Bound, pace: Pace
    ) -> float:
        rank = len(atoms)
        if pace.is_cold:
            self._begin(backend, atoms, codes)
        least = np.float32(max(LEAST_SHARE * float(self.floor) / (atoms.mean() or 1), 1e-30))
        a, x = self._rows(backend, atoms), self._rows(backend, np.maximum(codes, least))
        before = x.copy()
        exponent, lift = (self.cost.exponent, 0.0) if pace.is_safe else (1.0, _LIFT)

        def step(block: slice, above: np.ndarray, below: np.ndarray) -> None:
            if np.any(bound.slope) or np.any(bound.curvature):
                gradient = gradients[:, block].T
                below = np.broadcast_to(below, above.shape).copy()
                below[:, :rank] += np.maximum(gradient, 0)
                above[:, :rank] -= np.minimum(gradient, 0)
            beta_steps.multiply(x[block], above, below, exponent, lift, least)

        for update in range(_COLD_UPDATES if pace.is_cold else _WARM_UPDATES):
            if update > 1 and not pace.is_safe:
                beta_steps.leap(x.ravel(), before.ravel(), np.float32(_MOMENTUM))
            else:
                before[:] = x
            gradients = bound.gradient(x[:, :rank].T)
            backend.visit_terms(self.cost, self.floor, a, x, step)
        codes[:] = np.where(x > least, x, 0).T[:rank]
        return backend.visit_terms(self.cost, self.floor, a, x, measure=True).cost

    def terms(self, backend: Backend, atoms: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
        rows = self._rows(backend, atoms), self._rows(backend, codes)
        found = backend.visit_terms(self.cost, self.floor, *rows, learn=True)
        return [atoms * found.numerators.T[: len(atoms)], found.denominators.T[: len(atoms)].copy()]

    def _begin(self, backend: Backend, atoms: np.ndarray, codes: np.ndarray) -> None:
        """Equal shares. Well-filled data mostly takes those of least squares, weighted by feature,
        since its atoms are so alike that updates would take long to tell them apart."""
        sums, lift = atoms.sum(axis=1, keepdims=True), 1.0
        shares = atoms / np.where(sums > 0, sums, np.inf)
        codes[:] = 0
        if 4 * backend.filled > math.prod(backend.shape):
            levels = shares.mean(axis=0)
            weights = np.maximum(levels, 1e-3 * levels.mean() or 1) ** (self.cost.degree - 2)
            weights = (weights / weights.max()).astype(np.float32)
            gram, cross = (atoms * weights) @ atoms.T, backend.product(atoms * weights)
            np.maximum(backend.product(_inverse(atoms * weights**0.5) * weights**0.5), 0, out=codes)
            sweep(gram, cross, codes, 0, codes.shape[1], _COLD_SWEEPS, 0)
            lift = _COLD_LIFT
        level = backend.product(np.ones_like(atoms[:1])) * np.float32(lift / len(atoms))
        codes += level / np.where(sums > 0, sums, np.inf)

    def _rows(self, backend: Backend, factor: np.ndarray) -> np.ndarray:
        rows = backend.rows(self.cost, factor.shape[1], len(factor))
        rows[:, : len(factor)] = factor.T
        return rows

    def update(self, atoms: np.ndarray, sums: Sums, bound: Bound, held: int) -> None:
        above, below = sums.above, sums.below
        if np.any(bound.slope) or np.any(bound.curvature):
            gradient = bound.gradient(atoms)
            above, below = above - atoms * np.minimum(gradient, 0), below + np.maximum(gradient, 0)
        is_used = below[held:] > LEAST_DENOMINATOR
        np.divide(above[held:], below[held:], out=atoms[held:], where=is_used, casting="same_kind")

    def ahead(
        self, atoms: np.ndarray, then: np.ndarray, before: np.ndarray, by: float
    ) -> np.ndarray:
        leapt = then.copy()
        beta_steps.leap(leapt.ravel(), before.flatten(), np.float32(by))
        return atoms * np.divide(leapt, then, out=np.ones_like(then), where=then > 0)

    def rescaled(self, sums: Sums, on_codes: np.ndarray) -> Sums:
        return replace(sums, below=sums.below * on_codes)

    def resting_at(self, atoms: np.ndarray, sums: Sums) -> Sums:
        return replace(sums, above=sums.below * atoms)


Steps = Squares | Divergence


def steps_for(cost: Cost, floor: np.float32) -> Steps:
    return Squares() if cost.zero_power == 2 else Divergence(cost, floor)


def _inverse(atoms: np.ndarray) -> np.ndarray:
    """It gives the least-squares activations, were they free to be negative."""
    wide = atoms.astype(np.float64)
    gram = wide @ wide.T
    lengths = np.where(gram.diagonal() > 0, gram.diagonal(), 1)
    return np.linalg.solve(gram + np.diag(_RIDGE * lengths), wide).astype(np.float32)


def _quadratic(bound: Bound, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A bound's slopes, in the factor's shape, and its curvature, rank x rank."""
    ridge = np.eye(len(factor)) * bound.curvature + (
        0 if bound.coupling is None else bound.coupling
    )
    return np.broadcast_to(np.float32(bound.slope), factor.shape), ridge.astype(np.float32)
