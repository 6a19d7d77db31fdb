"""Warn of settings that do nothing and fits that are no good, and name the fix."""

import inspect
import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import is_sparse
from sparsenmf.core.descent import penalised_factors
from sparsenmf.core.plan import count_option
from sparsenmf.core.problem import Problem
from sparsenmf.core.result import Factorization
from sparsenmf.solvers import Solver

# The constraints under which each option acts, and the one to suggest.
_SPARSENESS = {"dictionary_sparseness": ((1, 2, 3), 2), "activation_sparseness": ((1, 3), 3)}
_JUDGED_CELLS, _JUDGED_SAMPLES, _JUDGED_SPARSE_SAMPLES = 2**17, 64, 2**11
_MARGIN = 0.01  # of the data's norm
_LONG_TAIL = 4  # counts peak at over this many times their mean, as pixels and ratings do not
_EMPTY = 1e-9  # of the largest atom's part in the model


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Point at the user's line, however deep the call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("sparsenmf."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_no_convergence(method: Solver, iterations: int) -> None:
    from sklearn.exceptions import ConvergenceWarning  # slow to import

    warn(
        f"{method.name} had not converged after {iterations} iteration{'s' * (iterations > 1)}. "
        f"Raise its option {count_option(method)} (max_iter in NMF, --iterations on the command "
        "line), or the tolerance.",
        ConvergenceWarning,
    )


def warn_of_idle_options(method: Solver, given: Mapping[str, Any]) -> None:
    if "constraint" not in method.parameters:
        return
    if given.keys() == method.parameters.keys():  # a full set, as stored, lists idle defaults too
        given = {name: value for name, value in given.items() if value != method.options[name]}
    constraint = given.get("constraint", method.options["constraint"])
    for name, (active, suggested) in _SPARSENESS.items():
        if name in given and constraint not in active:
            warn(
                f"{name} has no effect under constraint={constraint}. Add constraint={suggested}.",
            )


def warn_of_dropped_constraint(options: Mapping[str, Any]) -> None:
    """For an encoding, in which no sample may depend on the others."""
    if options.get("constraint") == 1:
        warn(
            "constraint=1 sets activation_sparseness across samples, so it is lost when each "
            "sample is encoded on its own. Use constraint=3, which sets it within each sample, "
            "or take the activations that sparsenmf.factorize learns.",
        )


def _has_costly_zeros(problem: Problem, method: Solver, options: Mapping[str, Any]) -> bool:
    is_ratio = method.cost_under(options) == "itakura_saito"
    return is_ratio and problem.known_cells() > problem.nonzero_cells()


def warn_of_zeros(problem: Problem, method: Solver, options: Mapping[str, Any]) -> None:
    if _has_costly_zeros(problem, method, options):
        warn(
            "The data has zeros, whose Itakura-Saito cost is infinite, so they can ruin the fit. "
            "Add a small constant to the data, or use the solver beta with beta=0.5 or 1.",
        )


def warn_of_raw_counts(problem: Problem, method: Solver, options: Mapping[str, Any]) -> None:
    """Evenly spaced cells are examined, so that the check costs next to nothing."""
    if method.cost_under(options) != "euclidean" or problem.weights:
        return
    data = problem.data
    if is_sparse(data):
        cells = data.data[:: data.nnz // _JUDGED_CELLS + 1]
    else:
        cells = data[:, :: data.size // _JUDGED_CELLS + 1]
    if (cells * problem.unit != np.rint(cells * problem.unit)).any() or not cells.any():
        return
    # Every float32 from 2^24 on is a whole number.
    peak, mean = float(cells.max()), cells.sum(dtype=np.float64) / np.count_nonzero(cells)
    if _LONG_TAIL * mean < peak < 2**24 / problem.unit:
        warn(
            "The data looks like raw counts, whose largest features rule a least-squares fit. "
            "Consider preprocess='tfidf' for text, preprocess='cells' for single cells, or the KL "
            "cost, beta=1 (--preprocess and --beta on the command line).",
        )


def warn_if_poor(problem: Problem, fit: Factorization, method: Solver) -> None:
    """The fit is judged on evenly spaced samples, so that the check costs next to nothing."""
    features, samples = problem.data.shape
    activations, options = fit.activations, fit.options or {}
    step = samples // max(_JUDGED_CELLS // features, _JUDGED_SAMPLES)
    if is_sparse(problem.data):
        step = min(problem.data.nnz // _JUDGED_CELLS, samples // _JUDGED_SPARSE_SAMPLES)
    if step > 1:
        weights = problem.weights and problem.weights.of_columns(slice(None, None, step))
        problem = replace(problem, data=problem.data[:, ::step], weights=weights)
        activations = activations[:, ::step]
    of_fit = problem.residual_share(fit.dictionary, activations)
    of_mean = math.sqrt(problem.scatter(1) / (problem.energy() or math.inf))
    if of_fit <= of_mean + _MARGIN or _has_costly_zeros(problem, method, options):
        return
    # A good fit under a divergence can have a large squared error, as on power spectra.
    mean = problem.mean_sample()[:, None], np.full((1, activations.shape[1]), problem.unit)
    cost = method.cost_under(options)
    if problem.cost(cost, fit.dictionary, activations) > problem.cost(cost, *mean):
        warn(
            f"{method.name} fits worse than the mean sample does: its residual is about "
            f"{of_fit:.0%} of the data's norm, against {of_mean:.0%}. {_fix(method, options)}",
        )


def warn_of_empty_atoms(
    dictionary: np.ndarray, activations: np.ndarray, options: Mapping[str, Any]
) -> None:
    if not any(penalised_factors(options)):
        return
    parts = dictionary.sum(axis=0, dtype=np.float64) * activations.sum(axis=1, dtype=np.float64)
    if empty := np.count_nonzero(parts <= _EMPTY * parts.max()):
        warn(
            f"{empty} of the {len(parts)} atoms ended empty. Lower the penalties, or the rank.",
        )


def _fix(method: Solver, options: Mapping[str, Any]) -> str:
    if options.get("constraint"):
        other = ", or use the solver gpsr_bb" * (method.name != "gpsr_bb")
        return f"Lower dictionary_sparseness or activation_sparseness, or raise the rank{other}."
    if any(penalised_factors(options)):
        return "Lower the penalties."
    if options.get("volume"):
        return "Lower the option volume."
    if method.name == "hals":
        return "Run more iterations."
    if method.cost_under(options) != "euclidean":
        return "Run more iterations, or use the solver hals if squared error is what counts."
    return "Run more iterations, or use the solver hals."
