"""The beta-divergence at 0.5."""

import numpy as np

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ONE, TWO, Cells


class BetaHalf(Cost):
    exponent, is_finite = 2 / 3, False

    def value(self, s: Cells, z: Cells) -> Cells:
        return 2 * (np.sqrt(s) - np.sqrt(z)) ** 2 / np.sqrt(z)

    def terms(self, s: Cells, z: Cells) -> tuple[Cells, Cells]:
        root = ONE / np.sqrt(z)
        return s * root * root * root, root

    def quick_value(self, s: Cells, z: Cells) -> Cells:
        root = ONE / np.sqrt(z)
        gap = np.sqrt(s) - z * root
        return TWO * gap * gap * root


COST = BetaHalf(0.5)
