"""The squared Hellinger distance (equation 2 of the piano paper)."""

import numpy as np

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import HALF, ONE, TINY, Cells


class Hellinger(Cost):
    exponent, zero_power, is_free_to_measure = 2.0, 1, True

    def value(self, s: Cells, z: Cells) -> Cells:
        return (np.sqrt(s) - np.sqrt(z)) ** 2

    def terms(self, s: Cells, z: Cells) -> tuple[Cells, Cells]:
        # This is sqrt(s / z), by one reciprocal root and no division.
        return s * (ONE / np.sqrt(s * z + TINY)), ONE

    def is_flat(self) -> bool:
        return True

    def quick_value(self, s: Cells, z: Cells) -> Cells:
        gap = self.terms(s, z)[0] - ONE
        return z * gap * gap

    def level(self, s: Cells) -> Cells:
        return np.sqrt(s)

    def newton_terms(self, level: Cells, z: Cells) -> tuple[Cells, Cells]:
        root = ONE / np.sqrt(z)
        ratio = level * root
        return ratio, ratio * root * root

    def newton_share(self) -> np.float32:
        return HALF

    def level_value(self, level: Cells, z: Cells) -> Cells:
        return (level - np.sqrt(z)) * (level - np.sqrt(z))


COST = Hellinger(1.0)
