"""The generalised Kullback-Leibler divergence."""

import numpy as np

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ONE, Cells, log


class KullbackLeibler(Cost):
    zero_power, is_finite = 1, False

    def value(self, s: Cells, z: Cells) -> Cells:
        return s * log(s / z) - s + z

    def terms(self, s: Cells, z: Cells) -> tuple[Cells, Cells]:
        return s / z, ONE

    def is_flat(self) -> bool:
        return True

    def quick_value(self, s: Cells, z: Cells) -> Cells:
        ratio = s / z
        return z * self.by_series_if_close(ratio - ONE, ratio * log(ratio) - (ratio - ONE))

    def newton_terms(self, level: Cells, z: Cells) -> tuple[Cells, Cells]:
        inverse = ONE / z
        return level * inverse, level * inverse * inverse

    def newton_share(self) -> np.float32:
        return ONE

    def level_value(self, level: Cells, z: Cells) -> Cells:
        return self.quick_value(level, z)


COST = KullbackLeibler(1.0)
