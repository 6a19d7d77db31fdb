"""Fit streamed data: find a minimum on a sample in memory, then follow it through whole passes."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix, floor_under
from sparsenmf.backends.streamed.backend import Codes
from sparsenmf.core import advice, beginning
from sparsenmf.core.checkpoint import Checkpoint
from sparsenmf.core.descent import Descent, penalised_factors
from sparsenmf.core.encoding import encode_problem
from sparsenmf.core.plan import MOST_ITERATIONS, QUIET_ITERATIONS, TOLERANCE, Plan, Stop
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.sampling import Sample, drawn_sample
from sparsenmf.core.streamed_problem import Reading, StreamedProblem
from sparsenmf.errors import InputError
from sparsenmf.loops.block_steps import steps_for
from sparsenmf.loops.incremental import Learner, Visit
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import in_units, penalties_of
from sparsenmf.solvers import Solver, find_solver

InMemory = Callable[[Problem, int, Request, Plan, np.ndarray | None], Factorization]
_log = logging.getLogger(__name__)
_MOST_GROUPS, _KEPT_CELLS = 8, 2**24  # of the sums that the groups keep between them
_CELLS_AN_ENTRY = 0.25  # a group's stored cells for each entry of the atoms, for an update to pay
_MOST_BLUR, _NEARLY_QUIET = 0.3, 3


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
    fit = _Fit(problem, sample, start, request, plan, fixed, given)
    del sample, held
    for _ in fit.passes(checkpoint):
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


def learner_for(
    descent: Descent, atoms: np.ndarray, groups: list[float], uses: np.ndarray, mean: float
) -> tuple[Learner, np.ndarray]:
    """From atoms (rank x features) in working units. The descent's data stands in for each group
    at that many times its own weight. ``uses`` are the activations' sums, in case they are held.
    It comes with that data's activations."""
    options, problem = descent.working_options, descent.problem
    cost = find_cost(descent.solver.cost_under(options))
    steps = steps_for(cost, floor_under(problem.data, mean))
    objective = Objective(cost, penalties_of(options), held=descent.held)
    sums = np.array([atoms.sum(axis=1, dtype=np.float64), uses])
    learner = Learner(steps, objective, options, atoms, [], sums)
    codes = np.zeros((len(atoms), problem.data.shape[1]), np.float32)
    found, codes = learner.visit(is_cold=True)(problem.backend, codes)
    # An entry is as uncertain as its cells are few and its fit is poor.
    misfit = found.cost / (math.prod(problem.data.shape) * (mean or 1) ** cost.degree)
    learner.blur = min(misfit * atoms.size / max(problem.nonzero_cells(), 1), _MOST_BLUR)
    learner.sums = [steps.resting_at(atoms, found) * weight for weight in groups]
    return learner, codes


class _Fit:
    def __init__(
        self,
        problem: StreamedProblem,
        sample: Sample,
        start: Factorization,
        request: Request,
        plan: Plan,
        fixed: np.ndarray | None,
        given_sums: np.ndarray | None,
    ) -> None:
        self._data, self._plan, self._fixed = problem.data, plan, fixed
        stream, (features, samples), rank = (
            problem.data.stream,
            problem.data.shape,
            start.dictionary.shape[1],
        )
        descent = Descent(sample.problem, plan.solver, plan.options, fixed=fixed)
        descent, atoms, _ = beginning.from_arrays(descent, rank, start.dictionary, None)
        self._descent = replace(descent, problem=replace(problem, unit=sample.problem.unit))
        cells = sample.problem.nonzero_cells() / sample.share
        most = min(
            _MOST_GROUPS, _KEPT_CELLS // atoms.size, int(cells / _CELLS_AN_ENTRY / atoms.size)
        )
        self._groups = stream.rounds(max(most, 1))
        weights = [stream.samples_in(group) / samples / sample.share for group in self._groups]
        uses = start.activations.sum(axis=1, dtype=np.float64)
        if not request.has_named_start:
            uses = uses / sample.share if given_sums is None else given_sums
        elif penalised_factors(plan.options) == (True, False):
            atoms[:, descent.held :] /= sample.share
        self._learner, _ = learner_for(
            descent, atoms.T, weights, uses / descent.code_unit, sample.mean
        )
        self._has_unit_atoms = request.has_named_start and not any(penalised_factors(plan.options))
        degree = self._learner.objective.cost.degree
        self._size = features * samples * sample.mean**degree * descent.cost_unit
        self._codes: Codes = stream.zeros(rank)
        self._is_cold = True
        self.costs: list[float] = []

    def passes(self, checkpoint: Checkpoint) -> Iterator[None]:
        learner, costs, stop = self._learner, self.costs, self._plan.stop
        self._is_cold = not checkpoint.restore(learner, self._codes, costs)
        if costs:
            _log.info(f"Resuming after pass {len(costs)}.")
        while len(costs) + 1 < (stop.iterations or MOST_ITERATIONS) and not self._has_converged():
            self._pass(learns=True)
            checkpoint.keep(learner, self._codes, costs)
            yield
        is_cut_short = stop.tolerance and not self._has_converged()
        self._pass(learns=False)
        yield
        if is_cut_short and self._plan.warns_if_cut_short and not self._has_converged():
            advice.warn_of_no_convergence(self._plan.solver, len(costs))

    def _has_converged(self) -> bool:
        """The cost of a near exact fit shrinks by a steady share for ever, so that is not asked."""
        costs, tolerance = self.costs, self._plan.stop.tolerance
        if not tolerance or len(costs) < 2:
            return False
        changes = abs(np.diff(costs[-min(self._plan.stop.patience, 2) - 1 :]))
        least = tolerance * max(costs[-2], tolerance * self._size)
        # One quiet pass may be only a pause, and three would cost too much.
        return bool(changes[-1] <= least and changes[0] <= _NEARLY_QUIET * least)

    def _pass(self, learns: bool) -> None:
        learner, data = self._learner, self._data
        unit = self._descent.problem.unit
        with data.passing(f"pass {len(self.costs) + 1}"):
            for group, blocks in enumerate(self._groups if learns else [data.stream.blocks]):
                work = partial(_visit, data.reading, unit, learner.visit(self._is_cold, learns))
                sums = data.stream.visit(work, blocks, self._codes)
                if learns:
                    learner.take(group, sums)
                else:
                    learner.sums = [sums]
        learner.balance(has_terms=learns)
        self.costs.append(learner.cost() * self._descent.cost_unit)
        learner.end_pass(has_gained=len(self.costs) < 2 or self.costs[-1] <= self.costs[-2])
        self._is_cold = False

    def factors(self, copies: bool) -> tuple[np.ndarray, Any]:
        """In the user's units."""
        descent, atoms = self._descent, self._learner.atoms
        sums = atoms.sum(axis=1, keepdims=True)
        shrink = np.where(sums > 1e-30, sums, 1) if self._has_unit_atoms else np.ones_like(sums)
        shrink[: descent.held] = 1
        is_unit = self._has_unit_atoms & (np.arange(len(atoms)) >= descent.held)[:, None]
        shrink = shrink / np.where(is_unit, 1.0, descent.atom_unit)
        shown = (atoms / shrink).astype(np.float32).T
        if self._fixed is not None:
            shown[:, : descent.held] = self._fixed
        scales = (self._learner.scales * shrink * descent.problem.unit).astype(np.float32)
        activations = self._data.stream.joined(self._codes, len(atoms))
        if copies:
            return shown, activations * scales
        activations *= scales
        return shown, activations


def _visit(
    reading: Reading, unit: float, visit: Visit, stored: Matrix, first: int, codes: np.ndarray
) -> Any:
    return visit(reading.problem(stored, first, unit).backend, codes)


def applied(problem: StreamedProblem, rank: int, request: Request, plan: Plan) -> Factorization:
    """Encode with the atoms of the request's start."""
    descent = Descent(problem.excerpt, plan.solver, plan.options)
    descent, atoms, _ = beginning.from_arrays(descent, rank, request.start[0], None)
    atoms *= np.float32(descent.atom_unit)
    activations, cost = encoded(problem, atoms, plan.solver, plan.options)
    if request.callback:
        request.callback(1, cost, atoms, activations)
    return Factorization(atoms, activations, np.array([cost]), plan.solver.name, plan.options)


def encoded(
    problem: StreamedProblem,
    atoms: np.ndarray,
    method: Solver,
    options: dict[str, Any],
    guess: Any = None,
) -> tuple[Any, float]:
    """``encode_problem`` on each block, in one pass. Returns the activations and their cost."""
    stream, rank = problem.data.stream, atoms.shape[1]
    codes = stream.zeros(rank) if guess is None else stream.parts(guess.copy())
    work = partial(_encode, problem.data.reading, atoms, method.name, options, guess is not None)
    cost = problem.data.total("encoding", work, codes)
    return stream.joined(codes, rank), cost + penalties_of(options)[0].value(atoms.T)


def _encode(
    reading: Reading,
    atoms: np.ndarray,
    solver: str,
    options: dict[str, Any],
    is_guess: bool,
    stored: Matrix,
    first: int,
    codes: np.ndarray,
) -> tuple[float, np.ndarray]:
    block, method = reading.problem(stored, first), find_solver(solver)
    codes = encode_problem(block, atoms, method, options, codes if is_guess else None)
    cost = block.cost(method.cost_under(options), atoms, codes)
    return cost + penalties_of(options)[1].value(codes), codes.astype(np.float32)
