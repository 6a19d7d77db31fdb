"""The digits paper's outer loop: alternating least squares with sparseness projections.

Both sub-problems have the form: lower <x, G x> / 2 - <C, x> over x >= 0, whose
gradient is G x - C. A solver supplies the steps on that problem.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.loops import hoyer
from sparsenmf.loops.least_squares import TRUSTED_COST
from sparsenmf.loops.options import Count, Fraction
from sparsenmf.loops.scaling import normalize_atoms

PAPER = "Mohammadiha and Leijon (2009)"
Constraint = Annotated[int, 0, 3]


@dataclass(frozen=True)
class Method:
    """``improve(G, C, x, steps)`` changes the contiguous x in place, and may overwrite C."""

    improve: Callable[..., None]
    couples_columns: bool = False  # it must see all of x at once
    alternates_every_step: bool = False  # inner steps are whole alternations


def alternate(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    method: Method,
    *,
    inner: Count = 5,
    outer: Count = 7,
    constraint: Constraint = 0,
    dictionary_sparseness: Fraction = 0.8,
    activation_sparseness: Fraction = 0.5,
    normalize: bool = True,
) -> Iterator[float | None]:
    """Yield the cost of equation 1 after each outer step."""
    atoms = dictionary.T
    alternations, steps = (inner, 1) if method.alternates_every_step else (1, inner)
    project = backend.pick(hoyer.project_factor, hoyer.project_arrays)

    def improve_activations(constraint: int) -> list[np.ndarray]:
        """Step and project X, and return XX' and XY', which are G and C of A's sub-problem."""
        step = partial(method.improve, atoms @ atoms.T, steps=steps)
        if method.couples_columns:
            step(backend.product(atoms), activations)
        elif constraint in (1, 3):
            backend.visit_products(atoms, activations, step, learn=False)
        else:  # nothing comes between the step and the products, so each block is read once
            return backend.visit_products(atoms, activations, step)
        if constraint in (1, 3):
            project(activations if constraint == 1 else activations.T, activation_sparseness)
        return backend.visit_products(atoms, activations, None)

    # The paper's step sizes suit data that peaks at 1, so A's sub-problem is scaled to that.
    peak_squared, energy = backend.peak**2 or 1.0, backend.energy
    for _ in range(outer):
        for remaining in reversed(range(alternations)):
            gram, target = improve_activations(0 if remaining else constraint)
            method.improve(gram / peak_squared, target / peak_squared, atoms, steps)
        if constraint:
            project(atoms, dictionary_sparseness)
        exact = atoms.astype(np.float64)
        cost = energy - np.vdot(exact, target) + np.vdot(exact @ exact.T, gram) / 2
        if normalize:
            normalize_atoms(dictionary, activations)
        yield float(cost) if cost > TRUSTED_COST * energy else None
