"""The Itakura-Saito divergence, which depends only on the ratio of the data to the model."""

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ONE, Cells, larger, log


class ItakuraSaito(Cost):
    exponent, is_finite = 0.5, False

    def value(self, s: Cells, z: Cells) -> Cells:
        return s / z - log(s / z) - 1

    def observed(self, s: Cells, floor: Cells) -> Cells:
        return larger(s, floor)

    def terms(self, s: Cells, z: Cells) -> tuple[Cells, Cells]:
        inverse = ONE / z
        return s * inverse * inverse, inverse

    def quick_value(self, s: Cells, z: Cells) -> Cells:
        ratio = s * (ONE / z)
        return self.by_series_if_close(ratio - ONE, (ratio - ONE) - log(ratio))


COST = ItakuraSaito(0.0)
