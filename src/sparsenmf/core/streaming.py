"""Fit streamed data: find a minimum on a sample in memory, then follow it through whole passes."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sparsenmf.core import beginning
from sparsenmf.core.checkpoint import Checkpoint
from sparsenmf.core.descent import Descent, penalised_factors
from sparsenmf.core.passes import Passes
from sparsenmf.core.plan import MOST_ITERATIONS, QUIET_ITERATIONS, TOLERANCE, Plan, Stop
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.sampling import Sample, drawn_sample
from sparsenmf.core.streamed_problem import StreamedProblem
from sparsenmf.errors import InputError
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.penalties import in_units

InMemory = Callable[[Problem, int, Request, Plan, np.ndarray | None], Factorization]
_log = logging.getLogger(__name__)


def learnt(
    problem: StreamedProblem,
    rank: int,
    request: Request,
    plan: Plan,
    fixed: np.ndarray | None,
    in_memory: InMemory,
) -> Factorization:
    """``costs`` gets one entry a pass. The last pass holds the atoms, so its cost is exact."""
    if request.keeps_zeros or plan.options.get("keep_zeros") or not plan.solver.streams:
        reason = (
            "Keeping a start's zeros" if plan.solver.streams else f"The solver {plan.solver.name}"
        )
        return in_memory(problem.whole(reason), rank, request, plan, fixed)
    cost = find_cost(plan.solver.cost_under(plan.options))
    # A penalty does not grow with a sample's scale as its cost does.
    degree = 0.0 if any(penalised_factors(plan.options)) else cost.degree
    given = None if request.has_named_start else _checked_start(problem, rank, *request.start)
    sample = drawn_sample(problem, request.seed, rank, degree)
    held = sample.problem.for_solver(plan.solver, plan.options)  # it may choose another unit
    sample = sample._replace(problem=held, mean=sample.mean * sample.problem.unit / held.unit)
    checkpoint = Checkpoint(request, plan, rank, fixed, sample, problem.data.stream.edges)
    _log.info(f"Holding {len(sample.numbers):,} of {problem.data.shape[1]:,} samples in memory.")
    start = checkpoint.start() or _fitted_sample(sample, rank, request, plan, fixed, in_memory)
    checkpoint.keep_start(start)
    fit = Passes(problem, sample, start, request, plan, fixed, given)
    del sample, held
    for _ in fit.run(checkpoint):
        _log.info(f"Pass {len(fit.costs)}: cost {fit.costs[-1]:.6g}.")
        if request.progress:
            request.progress()
        if request.callback:
            request.callback(len(fit.costs), fit.costs[-1], *fit.factors(copies=True))
    atoms, activations = fit.factors(copies=False)
    return replace(
        start,
        dictionary=atoms,
        activations=activations,
        costs=np.array(fit.costs),
        options=plan.options,
    )


def _checked_start(problem: StreamedProblem, rank: int, _: Any, activations: Any) -> Any:
    """Of given activations, only the sums count: the first pass finds them from the atoms."""
    if activations is None:
        return None
    if np.shape(activations) != (shape := (rank, problem.data.shape[1])):
        raise InputError(
            f"The given activations has shape {np.shape(activations)}; this data and rank need "
            f"{shape}."
        )
    return np.asarray(np.sum(activations, axis=1), np.float64)


def _fitted_sample(
    sample: Sample,
    rank: int,
    request: Request,
    plan: Plan,
    fixed: np.ndarray | None,
    in_memory: InMemory,
) -> Factorization:
    """A count limits the passes, and not this fit. Given atoms are not fitted again."""
    if not request.has_named_start and request.restarts == 1:
        descent = Descent(sample.problem, plan.solver, plan.options, fixed=fixed)
        descent, atoms, codes = beginning.from_arrays(descent, rank, request.start[0], None)
        factors = atoms * np.float32(descent.atom_unit), codes * np.float32(descent.code_unit)
        return Factorization(*factors, np.empty(0), plan.solver.name)
    # The atoms' penalty must weigh as much against the sample as against the whole. If the
    # activations' sums are held, fewer samples also mean smaller atoms.
    share, (_, on_codes) = sample.share, penalised_factors(plan.options)
    options = in_units(plan.options, 1.0 if on_codes else 1 / share, 1.0, 1 / share)
    options |= {name: plan.options[name] for name in options if name.startswith("activation_")}
    stop = plan.stop if plan.stop.tolerance else Stop(None, TOLERANCE, QUIET_ITERATIONS)
    own = replace(
        plan,
        options=options,
        stop=stop._replace(iterations=MOST_ITERATIONS),
        warns_if_cut_short=False,
        searches=request.search and request.has_named_start,
    )
    first = request.start if request.has_named_start else (request.start[0], None)
    fit = in_memory(sample.problem, rank, replace(request, start=first, callback=None), own, fixed)
    if fit.restart_costs is None:
        return fit
    return replace(fit, restart_costs=fit.restart_costs / share, restart_samples=sample.numbers)
