"""What a cost declares. Its formulas take data s and a model z, as arrays or inside kernels."""

from typing import NamedTuple

import numpy as np

from sparsenmf.objectives.maths import HALF, Cells, where


class _Numbers(NamedTuple):  # a tuple, so that a kernel can take a cost as an argument
    degree: float  # scaling s and z by c scales the cost by c ** degree


class Cost(_Numbers):
    """Every cost has ``value``. The others serve the solvers that their docstrings name."""

    exponent = 1.0  # at this power, a multiplicative update minimises a bound on the cost
    zero_power = 0  # if a zero cell costs z or z^2 / 2, that power: sparse data can then skip it
    is_finite = True  # wherever the model is zero
    is_free_to_measure = False  # its value falls out of its terms, so one loop serves every pass

    def value(self, s: Cells, z: Cells) -> Cells:
        """By the book, for float64."""
        raise NotImplementedError

    def observed(self, s: Cells, floor: Cells) -> Cells:
        """What stands for the data. Only a cost that is infinite at its zeros changes it."""
        return s

    def terms(self, s: Cells, z: Cells) -> tuple[Cells, Cells]:
        """A cell's weight in the numerator and in the denominator of a multiplicative update."""
        raise NotImplementedError

    def is_flat(self) -> bool:
        """Whether every cell weighs 1 in the denominator."""
        return False

    def quick_value(self, s: Cells, z: Cells) -> Cells:
        """The value for float32, in a form that does not cancel where z is close to s."""
        raise NotImplementedError

    def level(self, s: Cells) -> Cells:
        """The form in which Newton steps hold the data."""
        return s

    def newton_terms(self, level: Cells, z: Cells) -> tuple[Cells, Cells]:
        """r and h, where the slope along an atom a is a'(1 - r) and the curvature c (a^2)'h."""
        raise NotImplementedError

    def newton_share(self) -> np.float32:
        """That c."""
        raise NotImplementedError

    def level_value(self, level: Cells, z: Cells) -> Cells:
        """``quick_value``, given the level."""
        raise NotImplementedError

    def by_series_if_close(self, gap: Cells, otherwise: Cells) -> Cells:
        """A beta-divergence over z^beta, at s = z (1 + gap). Its usual forms cancel near a fit."""
        beta = np.float32(self.degree)
        third = (beta - np.float32(2)) * np.float32(1 / 6)
        fourth = third * (beta - np.float32(3)) * np.float32(1 / 4)
        is_close = abs(gap) < np.float32(1 / 32)
        small = where(is_close, gap, np.float32(0))
        return where(is_close, small * small * (HALF + small * (third + small * fourth)), otherwise)
