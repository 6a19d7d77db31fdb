"""Match a problem to the dictionary that a request gives, and preprocess it."""

from dataclasses import replace
from typing import Any

import numpy as np

from sparsenmf.core.checks import checked_array, checked_matrix
from sparsenmf.core.frames import in_order_of, names_of
from sparsenmf.core.preprocessing import Preprocessing, checked_recipe
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.errors import InputError
from sparsenmf.solvers import Solver


def prepared(problem: Problem, request: Request) -> Problem:
    """The data that the factors will approximate. Preparing it again changes nothing."""
    recipe: str | Preprocessing | None = request.preprocess
    if request.dictionary is not None:
        names = _needed_part(problem, request).feature_names
        problem = problem.of_features(names)
        if not problem.feature_names and len(names or ()) == problem.data.shape[0]:
            problem = replace(problem, feature_names=names)
        given = given_atoms(problem, request)
        if (given.solver or given.preprocess) and recipe not in (None, given.preprocess):
            raise InputError(
                f"The dictionary was learnt with {given.preprocess or 'no'} preprocessing, and new "
                f"samples get the same. Leave out the preprocessing {recipe}."
            )
        if given.preprocess and given.feature_scales is not None:
            recipe = Preprocessing(checked_recipe(given.preprocess), given.feature_scales)
    return problem.preprocessed(recipe) if recipe and not problem.preprocessing else problem


def given_atoms(problem: Problem, request: Request) -> Factorization:
    """The request's dictionary, in the order of the problem's features."""
    given = _needed_part(problem, request)
    rows = np.arange(len(given.dictionary))[:, None]
    rows = in_order_of(problem.feature_names, rows, given.feature_names, "dictionary")
    return _of_rows(given, rows[:, 0])


def held_atoms(problem: Problem, given: Factorization, method: Solver) -> np.ndarray:
    """The given atoms, checked for a fit that learns others beside them."""
    atoms = checked_matrix(given.dictionary, "given dictionary")[0].astype(np.float32)
    if len(atoms) != problem.data.shape[0]:
        raise InputError(
            f"The given dictionary has shape {atoms.shape}, and the data has "
            f"{problem.data.shape[0]} features. Give an atom in each column, with those features."
        )
    if not method.holds_atoms:
        raise InputError(
            f"The given dictionary has shape {atoms.shape}, and {method.name} cannot learn more "
            f"atoms beside fixed ones. Use the solver hals or beta, or the rank {atoms.shape[1]}."
        )
    if not atoms.any(axis=0).all():
        raise InputError("One of the given atoms is all zeros. Remove it.")
    return atoms


def _needed_part(problem: Problem, request: Request) -> Factorization:
    """Named data may lack the features that the dictionary's preprocessing leaves out."""
    given = _as_result(request.dictionary)
    if given.feature_scales is None or not (given.feature_names and problem.feature_names):
        return given
    present = set(problem.feature_names)
    is_present = np.array([name in present for name in given.feature_names])
    return _of_rows(given, np.flatnonzero(is_present | (given.feature_scales > 0)))


def _as_result(given: Any) -> Factorization:
    if isinstance(given, Factorization):
        return replace(given, dictionary=checked_array(given.dictionary, "given dictionary"))
    return Factorization.of_atoms(checked_array(given, "given dictionary"), *names_of(given))


def _of_rows(given: Factorization, rows: np.ndarray) -> Factorization:
    names, scales = given.feature_names, given.feature_scales
    return replace(
        given,
        dictionary=given.dictionary[rows],
        feature_names=names and [names[row] for row in rows],
        feature_scales=None if scales is None else scales[rows],
    )


def described(result: Factorization, problem: Problem) -> Factorization:
    """With the problem's names, and with what its preprocessing has learnt."""
    recipe = problem.preprocessing
    return replace(
        result,
        feature_names=problem.feature_names,
        sample_names=problem.sample_names,
        preprocess=recipe.name if recipe else None,
        feature_scales=recipe.scales if recipe else None,
    )
