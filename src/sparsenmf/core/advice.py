"""Warn of settings that do nothing and fits that are no good, and name the fix."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sparsenmf.core.problem import Problem
from sparsenmf.solvers import Solver
from sparsenmf.solvers.loops.costs import Weights, is_sparse, total_cost

PENALTIES = ("dictionary_l1", "dictionary_l2", "activation_l1", "activation_l2")
# The constraints under which each option acts, and the one to suggest.
_SPARSENESS = {"dictionary_sparseness": ((1, 2, 3), 2), "activation_sparseness": ((1, 3), 3)}
_JUDGED_CELLS, _JUDGED_SAMPLES = 2**17, 64
_MARGIN = 0.01  # of the data's norm


def warn_of_idle_options(method: Solver, given: Mapping[str, Any]) -> None:
    """A caller that gives all three options, as a grid or the workflow does, knows of them."""
    if "constraint" not in method.parameters or {"constraint", *_SPARSENESS} <= given.keys():
        return
    constraint = given.get("constraint", method.options["constraint"])
    for name, (active, suggested) in _SPARSENESS.items():
        if name in given and constraint not in active:
            warnings.warn(
                f"{name} has no effect under constraint={constraint}. Add constraint={suggested}.",
                stacklevel=3,
            )


def warn_of_zeros(problem: Problem, method: Solver, options: Mapping[str, Any]) -> None:
    if method.cost_under(options) != "itakura_saito":
        return
    data, weights = problem.data, problem.weights
    if is_sparse(data):
        counted = np.count_nonzero(weights.cells.data) if weights else data.nnz
        unstored = (math.prod(data.shape) - data.nnz) * (weights.elsewhere if weights else 1)
        has_zeros = counted + unstored > np.count_nonzero(data.data)
    else:
        has_zeros = np.any(weights.cells[data == 0]) if weights else data.min() == 0
    if has_zeros:
        warnings.warn(
            "The data has zeros, whose Itakura-Saito cost is infinite, so they can ruin the fit. "
            "Add a small constant to the data, or use the solver beta with beta=0.5 or 1.",
            stacklevel=4,
        )


def residual_shares(
    problem: Problem, dictionary: np.ndarray, activations: np.ndarray
) -> tuple[float, float]:
    """The residual's norm as a share of the data's: for the fit, and for the mean sample."""
    data, weights, weighted = problem.data, problem.weights, problem.weighted_data()
    totals = problem.total_weights()
    if is_sparse(data):
        sums = np.bincount(weighted.indices, weighted.data, data.shape[0])
        energy = (weighted * data).data.sum(dtype=np.float64)
    else:
        sums = weighted.sum(axis=1, dtype=np.float64)
        energy = np.einsum("ij,ij->", weighted, data, dtype=np.float64)
    of_mean = max(energy - np.sum(sums**2 / np.where(totals > 0, totals, 1)), 0)
    of_fit = 2 * total_cost("euclidean", data, dictionary, activations, weights)
    return math.sqrt(max(of_fit, 0) / (energy or 1)), math.sqrt(of_mean / (energy or 1))


def warn_if_poor(
    problem: Problem,
    dictionary: np.ndarray,
    activations: np.ndarray,
    method: Solver,
    options: Mapping[str, Any],
) -> None:
    """Dense data is judged on evenly spaced samples, so that the check costs next to nothing."""
    features, samples = problem.data.shape
    step = samples // max(_JUDGED_CELLS // features, _JUDGED_SAMPLES)
    if step > 1 and not is_sparse(problem.data):
        weights = problem.weights and Weights(problem.weights.cells[:, ::step])
        problem = replace(problem, data=problem.data[:, ::step], weights=weights)
        activations = activations[:, ::step]
    of_fit, of_mean = residual_shares(problem, dictionary, activations)
    if of_fit > of_mean + _MARGIN:
        warnings.warn(
            f"{method.name} fits worse than the mean sample does: its residual is about "
            f"{of_fit:.0%} of the data's norm, against {of_mean:.0%}. {_fix(method, options)}",
            stacklevel=4,
        )


def _fix(method: Solver, options: Mapping[str, Any]) -> str:
    if options.get("constraint"):
        return (
            "Lower dictionary_sparseness or activation_sparseness, or raise the rank. "
            "The solver hals with L1 penalties gives sparse factors that fit."
        )
    if any(options.get(name) for name in PENALTIES):
        return "Lower the penalties."
    if method.cost_under(options) != "euclidean":
        return "Run more iterations, or use the solver hals if squared error is what counts."
    return "Run more iterations, or use the solver hals."
