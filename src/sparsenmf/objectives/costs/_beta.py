"""The beta-divergences between 0 and 2 that have no name. Their degree is their beta."""

import numpy as np

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ONE, Cells, exp, exprel, log, where


class Beta(Cost):
    is_finite = False

    @property
    def exponent(self) -> float:  # type: ignore[override]
        """After Fevotte and Idier (2011)."""
        return 1 / max(2 - self.degree, 1)

    def value(self, s: Cells, z: Cells) -> Cells:
        beta = self.degree
        return (s**beta + (beta - 1) * z**beta - beta * s * z ** (beta - 1)) / (beta * (beta - 1))

    def terms(self, s: Cells, z: Cells) -> tuple[Cells, Cells]:
        power = exp((np.float32(self.degree) - ONE) * log(z))
        return s / z * power, power

    def quick_value(self, s: Cells, z: Cells) -> Cells:
        """The book's form divides by beta (beta - 1), so each half of the range has its own."""
        beta, ratio = np.float32(self.degree), s / z
        gap, log_ratio = ratio - ONE, log(ratio)
        if beta < 0.5:
            relative = (gap - log_ratio * exprel(beta * log_ratio)) / (ONE - beta)
        else:
            relative = (ratio * log_ratio * exprel((beta - ONE) * log_ratio) - gap) / beta
        relative = where(s > 0, self.by_series_if_close(gap, relative), ONE / beta)
        return relative * exp(beta * log(z))
