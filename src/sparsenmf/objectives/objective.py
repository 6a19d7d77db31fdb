"""All that a general solver is asked to lower, but for the weights, which lie with the data."""

from typing import NamedTuple

from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.penalties import Penalty


class Objective(NamedTuple):
    cost: Cost
    penalties: tuple[Penalty, Penalty] = Penalty(), Penalty()  # on the atoms, on the activations
    keeps_zeros: bool = False  # entries that start at zero stay there
    held: int = 0  # so many first atoms stay as they are
