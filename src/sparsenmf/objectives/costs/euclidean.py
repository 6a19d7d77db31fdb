"""Half the squared error. Its solvers work from Gram matrices, and so need no terms of cells."""

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import Cells


class Euclidean(Cost):
    zero_power = 2

    def value(self, s: Cells, z: Cells) -> Cells:
        return (s - z) ** 2 / 2


COST = Euclidean(2.0)
