"""The one form in which solvers see a penalty."""

from typing import Any, NamedTuple

import numpy as np

Array = Any  # of NumPy or CuPy


class Bound(NamedTuple):
    """A quadratic that, with some constant, touches a penalty at a factor and never lies below it:

        sum(slope * F) + sum(curvature * F^2) / 2 + trace(F' coupling F) / 2

    F is rank x length. ``slope`` is a number, a column or an array of F's shape. ``curvature`` is a
    number or a column, and ``coupling`` is symmetric, rank x rank.
    """

    slope: Array = 0.0
    curvature: Array = 0.0
    coupling: Array | None = None

    def plus(self, other: "Bound", strength: float = 1.0) -> "Bound":
        coupling = self.coupling
        if other.coupling is not None:
            coupling = strength * other.coupling + (0 if coupling is None else coupling)
        slope = self.slope + strength * other.slope
        return Bound(slope, self.curvature + strength * other.curvature, coupling)

    def gradient(self, factor: Array) -> Array:
        found = self.slope + self.curvature * factor
        return found if self.coupling is None else found + self.coupling @ factor

    def parts(self, factor: Array) -> tuple[Array, Array]:
        """The linear and the quadratic part of its value, as a float64 column each."""
        if getattr(self.slope, "shape", ()) == factor.shape:
            linear = (self.slope * factor).sum(axis=1, dtype=np.float64, keepdims=True)
        else:
            linear = self.slope * factor.sum(axis=1, dtype=np.float64, keepdims=True)
        squares = self.curvature * np.einsum("kn,kn->k", factor, factor, dtype=np.float64)[:, None]
        if self.coupling is not None:
            squares = squares + (self.coupling * (factor @ factor.T)).sum(axis=1, keepdims=True)
        return linear, squares / 2

    def value(self, factor: Array) -> float:
        return float(sum(part.sum() for part in self.parts(factor)))
