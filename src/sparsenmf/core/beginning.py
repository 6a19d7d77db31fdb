"""Turn a request's start into working factors, and settle the scale that they are held in."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import mean_of
from sparsenmf.core.checks import checked_matrix, in_units, working_unit
from sparsenmf.core.descent import Descent, penalised_factors
from sparsenmf.core.frames import in_order_of, names_of
from sparsenmf.core.plan import Plan, Stop
from sparsenmf.core.reading import profiles
from sparsenmf.core.scaled_squares import ScaledSquares, suits_squares
from sparsenmf.core.starts import STARTS, flat_activations, random_start
from sparsenmf.errors import InputError
from sparsenmf.loops.scaling import normalize_atoms, restore_atoms
from sparsenmf.objectives.penalties import penalties_of

_FREE_ITERATIONS = 10  # before an L1 penalty applies
_MOST_SQUARES = 200

# The atoms and the rows of the activations are contiguous. The descent knows their units.
Beginning = tuple[Descent, np.ndarray, np.ndarray]


def from_arrays(descent: Descent, rank: int, dictionary: Any, activations: Any) -> Beginning:
    """Copies of the user's factors. Activations that are None begin equal."""
    data = descent.problem.data
    names = descent.problem.feature_names, names_of(dictionary)[0]
    dictionary = in_order_of(names[0], dictionary, names[1], "start")
    atoms, peak = _checked_factor(dictionary, "dictionary", (data.shape[0], rank))
    descent = replace(descent, atom_unit=working_unit(peak))
    atoms = in_units(atoms, descent.atom_unit, "F")
    if descent.fixed is not None:
        atoms[:, : descent.held] = descent.fixed / descent.atom_unit
    if activations is None:
        return descent, atoms, flat_activations(data, atoms)
    activations, _ = _checked_factor(activations, "activations", (rank, data.shape[1]))
    return descent, atoms, in_units(activations, descent.code_unit, "C")


def _checked_factor(factor: Any, name: str, shape: tuple[int, int]) -> tuple[np.ndarray, float]:
    array, peak = checked_matrix(factor, f"given {name}")
    if array.shape != shape:
        raise InputError(
            f"The given {name} has shape {array.shape}; this data and rank need {shape}."
        )
    return array, peak


def from_name(descent: Descent, rank: int, name: str, seed: int | None, plan: Plan) -> Beginning:
    """A named start, suited to the cost, to missing cells and to penalties."""
    problem, options = descent.problem, descent.options
    if name == "random" and plan.starts_from_squares and suits_squares(descent):
        squares = ScaledSquares(problem)
        fitted = random_start(squares.descent.problem.data, rank, seed)
        squares.descent.run(*fitted, plan.stop._replace(iterations=_MOST_SQUARES))
        atoms, activations = squares.start_from(fitted)
    else:
        atoms, activations = STARTS[name](problem.data, rank, seed)
    if problem.weights and (mean := mean_of(problem.data)):
        activations *= np.float32(problem.known_mean() / mean)
    if descent.fixed is not None:
        sums = atoms[:, : descent.held].sum(axis=0)
        atoms[:, : descent.held] = profiles(descent.fixed) * sums
    if any(term.DEGREE <= 1 for penalty in penalties_of(options) for term, _ in penalty.terms):
        # Atoms that fit nothing yet are not worth their L1, and once empty they stay so.
        descent.without_penalties().run(atoms, activations, Stop(_FREE_ITERATIONS))
    on_atoms, on_codes = penalised_factors(options)
    if on_atoms:
        unit = 2.0 ** (math.log2(problem.unit) // 2) if on_codes else problem.unit
        descent = replace(descent, atom_unit=unit)
    settle_scale(descent, atoms, activations)
    return descent, atoms, activations


def settle_scale(descent: Descent, atoms: np.ndarray, activations: np.ndarray) -> None:
    """How hard a penalty bites depends on its factor's scale.

    Under one penalty the other factor gets unit sums, which the solver holds. Under two, both
    begin equally long. Fixed atoms have the scale that they were given in.
    """
    on_atoms, on_codes = penalised_factors(descent.options)
    if on_atoms and on_codes:
        lengths = np.linalg.norm(atoms, axis=0), np.linalg.norm(activations, axis=1)
        live = (lengths[0] > 0) & (lengths[1] > 0)
        scales = np.sqrt(np.where(live, lengths[1], 1) / np.where(live, lengths[0], 1))
        atoms *= scales
        activations /= scales[:, None]
    elif on_codes:
        normalize_atoms(atoms, activations)
    elif on_atoms:
        normalize_atoms(activations.T, atoms.T)
    if descent.fixed is not None and (on_atoms or on_codes):
        restore_atoms(atoms, activations, descent.fixed / descent.atom_unit)
