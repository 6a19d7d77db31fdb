"""Keep penalties biting, though a factor could escape its own by handing scale to the other.

With both factors penalised, each atom takes the scale at which the two pay least. With one, the
other keeps the sums that its rows had at the start. Fixed atoms keep their scale, as all do under a
penalty of degree 0. Factors are rank x length, atoms first.
"""

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, beside, to_host
from sparsenmf.objectives.bound import Bound
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import Penalty

ATOMS, CODES = 0, 1
_NEWTON_STEPS = 8
_EMPTY = 1e-20  # of a held sum


class Penalising:
    def __init__(self, objective: Objective, atoms: Array, codes: Array) -> None:
        penalties, self._fixed = objective.penalties, objective.held
        self._penalties, self.is_active = penalties, any(penalties)
        if not any(term.DEGREE for penalty in penalties for term, _ in penalty.terms):
            self._fixed = len(atoms)
        self.holds = self.is_active and not all(penalties) and self._fixed < len(atoms)
        if self.holds:
            self._held = CODES if penalties[ATOMS] else ATOMS
            sums = _sums((atoms, codes)[self._held])
            self._sums = np.where(sums > 0, sums, 1)

    def value(self, atoms: Array, codes: Array) -> float:
        return self._penalties[ATOMS].value(atoms) + self._penalties[CODES].value(codes)

    def bound(self, side: int, atoms: Array, codes: Array, share: float = 1.0) -> Bound:
        """What a step on one factor must pay. ``codes`` may be a ``share`` of the samples.

        The held factor pays for what the other grows by, once the sums are put back.
        """
        factor, other = (atoms, codes) if side == ATOMS else (codes, atoms)
        if not self.holds or side != self._held:
            own = self._penalties[side].bound(factor)
            return Bound().plus(own, share) if side == ATOMS else own
        linear, squares = self._penalties[1 - side].bound(other).parts(other)
        linear[: self._fixed] = squares[: self._fixed] = 0
        slope = (linear + 2 * squares) / self._sums
        if not squares.any():
            return Bound(_single(slope))
        # The square of a change in a row's sum is at most its length times the squared changes.
        curvature = _single(2 * np.maximum(squares, 0) * factor.shape[1] / self._sums**2)
        return Bound(_single(slope) - curvature * factor, curvature)

    def scales(self, atoms: Array, codes: Array) -> tuple[Array, Array]:
        """The columns to multiply the two factors by."""
        if not self.holds:
            scales = np.ones_like(atoms[:, :1])
            if self._fixed < len(atoms):
                scales[self._fixed :] = _cheapest_scales(self._penalties, atoms, codes)[
                    self._fixed :
                ]
            return scales, 1 / scales
        grown = _sums((atoms, codes)[self._held]) / self._sums
        grown[: self._fixed] = 1
        is_live = grown > _EMPTY
        on_held, on_other = _single(1 / np.where(is_live, grown, 1)), _single(grown * is_live)
        return (on_held, on_other) if self._held == ATOMS else (on_other, on_held)


def _sums(factor: Array) -> Array:
    return factor.sum(axis=1, dtype=np.float64, keepdims=True)


def _single(array: Array) -> Array:
    return np.minimum(array, 1e30).astype(np.float32)


def _cheapest_scales(penalties: tuple[Penalty, Penalty], atoms: Array, codes: Array) -> Array:
    """For each atom, the c for which c a and x / c pay least.

    Alternating updates alone would take very long to find this scale.
    """
    parts = (each.bound(f).parts(f) for each, f in zip(penalties, (atoms, codes), strict=True))
    terms = np.array([to_host(part).ravel() for pair in parts for part in pair])
    live = terms[:2].any(axis=0) & terms[2:].any(axis=0) & (terms >= 0).all(axis=0)
    terms, powers = np.where(live, terms, 1), np.array([[1], [2], [-1], [-2]])
    logarithm = np.zeros(len(atoms))
    for _ in range(_NEWTON_STEPS):
        # At the best scale the rising terms' slope equals the falling ones'. Their logs are
        # almost linear in log c.
        slopes = abs(powers) * terms * np.exp(powers * logarithm)
        rising, falling = slopes[:2].sum(axis=0), slopes[2:].sum(axis=0)
        logarithm -= np.log(rising / falling) / (2 + slopes[1] / rising + slopes[3] / falling)
    scales = np.exp(logarithm)
    # A penalty that is tiny beside the other must not push a factor out of float32's range.
    peaks = np.where(live, to_host(atoms.max(axis=1)), 1)
    scales = np.clip(scales, np.minimum(1e-6 / peaks, 1), np.maximum(1e6 / peaks, 1))
    return beside(atoms, scales.astype(np.float32)[:, None])
