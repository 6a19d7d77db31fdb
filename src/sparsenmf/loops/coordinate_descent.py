"""Newton coordinate descent: a step on each sample's activations, then a sweep over the atoms."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.newton import NewtonSweep
from sparsenmf.loops.divergence import model_floor
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.objectives.bound import Array
from sparsenmf.objectives.cost import Cost

# Models are updated by subtraction here, so cells far below this share would be rounding noise.
NEWTON_FLOOR = np.float32(1e-6)


def descend(
    backend: Backend,
    cost: Cost,
    dictionary: Array,
    activations: Array,
    iterations: int,
    step_at: Callable[[np.float32], Any] = NewtonSweep,
) -> Iterator[float]:
    """``step_at(floor)`` gives the step for ``Backend.visit_samples``, which returns a penalty."""
    floor = model_floor(backend, NEWTON_FLOOR)
    for _ in range(iterations):
        penalty = backend.visit_samples(cost, dictionary, activations, step_at(floor))
        found = backend.sweep_atoms(cost, floor, dictionary, activations)
        normalize_atoms(dictionary, activations)
        yield penalty + found
