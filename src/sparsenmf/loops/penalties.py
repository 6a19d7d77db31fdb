"""L1 and L2 penalties on the factors."""

from typing import NamedTuple

import numpy as np

from sparsenmf.backends.cuda.arrays import beside, to_host

_NEWTON_STEPS = 8


class Penalty(NamedTuple):
    """``l1 * sum(x) + l2 * sum(x^2) / 2`` on one factor."""

    l1: float = 0.0
    l2: float = 0.0

    def terms(self, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two terms for each atom of a factor, rank x length."""
        squares = np.einsum("kn,kn->k", factor, factor, dtype=np.float64)
        sums = factor.sum(axis=1, dtype=np.float64)
        return self.l1 * to_host(sums), self.l2 * to_host(squares) / 2

    def of(self, factor: np.ndarray) -> float:
        return float(np.sum(self.terms(factor))) if any(self) else 0.0


NO_PENALTY = Penalty()


def cheapest_scales(
    on_atoms: Penalty, atoms: np.ndarray, on_codes: Penalty, codes: np.ndarray
) -> np.ndarray:
    """For each atom, the c for which c a and x / c pay least. Both factors must be penalised.

    The model stays as it is. Alternating updates alone would take very long to find this scale.
    """
    terms = np.array([*on_atoms.terms(atoms), *on_codes.terms(codes)])
    live = terms[:2].any(axis=0) & terms[2:].any(axis=0)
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
    return beside(atoms, scales.astype(np.float32))
