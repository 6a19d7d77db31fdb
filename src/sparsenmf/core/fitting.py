"""Carry out a request on a checked problem: start, descend, search, restart, and judge the fit."""

from dataclasses import replace

import numpy as np

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.cuda.arrays import Array, beside
from sparsenmf.core import advice, beginning, streamed_encoding, streaming
from sparsenmf.core.checks import checked_count, checked_rank
from sparsenmf.core.descent import Descent, penalised_factors
from sparsenmf.core.encoding import encode_problem, refuse_idle_options
from sparsenmf.core.plan import NOT_FOR_DIGIT_SOLVERS, Plan, count_option, plan_for
from sparsenmf.core.preparing import described, given_atoms, held_atoms, prepared
from sparsenmf.core.problem import Problem
from sparsenmf.core.request import Request
from sparsenmf.core.restarts import MOST_SPLITS, atom_stability, best_of_restarts
from sparsenmf.core.result import Factorization
from sparsenmf.core.search import extra_atoms, search
from sparsenmf.core.streamed_problem import StreamedProblem, refuse_unstreamed
from sparsenmf.errors import InputError
from sparsenmf.loops.scaling import normalize_atoms, restore_atoms


def fit(problem: Problem, rank: int, request: Request, plan: Plan | None = None) -> Factorization:
    """The result is on the host. The request's callback may get factors on either device."""
    plan = plan or plan_for(request)
    method = plan.solver
    if request.dictionary is None:
        refuse_unstreamed(problem, method)
    problem = prepared(problem, request)
    given = None if request.dictionary is None else given_atoms(problem, request)
    rank = checked_count(rank, "The rank", 1)
    learns = method.learns_atoms and (given is None or given.dictionary.shape[1] < rank)
    if request.restarts > 1 and not learns:
        raise InputError("With a fixed dictionary, restarts would all end alike. Leave them out.")
    if given is not None and not learns:
        activations = None if request.has_named_start else request.start[1]
        request = replace(request, start=(given.dictionary, activations))
    elif not learns and request.has_named_start:
        raise InputError(f"{method.name} learns no atoms. Give them as dictionary=.")
    rank = checked_rank(rank, problem.factor_shape, is_fixed=not learns)
    if problem.weights and not (request.solver or method.weighted) and learns:
        raise InputError(NOT_FOR_DIGIT_SOLVERS.format(min(request.options)))
    advice.warn_of_zeros(problem.excerpt, method, plan.options)
    if plan.is_general and given is None and not problem.preprocessing:
        advice.warn_of_raw_counts(problem.excerpt, method, plan.options)

    with using_threads(request.threads):
        if given is not None and learns:
            result = _learnt(problem, rank, request, plan, held_atoms(problem, given, method))
        elif given is not None and (method.learns_atoms or isinstance(problem, StreamedProblem)):
            result = _encoded(problem, rank, request, plan)
        else:
            result = _learnt(problem, rank, request, plan)
    if given is not None:
        count, names = given.dictionary.shape[1], given.atom_names
        if names:  # which may be some of an earlier fit's
            numbered = (f"atom_{k + 1}" for k in range(count, rank + count))
            names = [*names, *(name for name in numbered if name not in names)][:rank]
        result = replace(result, fixed_atoms=count, atom_names=names)
    return described(result, problem)


def _encoded(problem: Problem, rank: int, request: Request, plan: Plan) -> Factorization:
    method = plan.solver
    given = [*request.options, *([count_option(method)] if request.most_iterations else [])]
    refuse_idle_options(method, plan.options, given)
    advice.warn_of_dropped_constraint(plan.options)
    if isinstance(problem, StreamedProblem):
        return streamed_encoding.applied(problem, rank, request, plan)
    descent = Descent(problem, method, plan.options)
    descent, atoms, activations = beginning.from_arrays(descent, rank, *request.start)
    in_working_units = replace(problem, unit=1.0, weight_unit=1.0)
    activations[:] = encode_problem(in_working_units, atoms, method, descent.working_options)
    record = _Record(descent, request)
    record.add(descent.cost(atoms, activations), atoms, activations)
    return record.result(atoms, activations)


def _learnt(
    problem: Problem, rank: int, request: Request, plan: Plan, fixed: np.ndarray | None = None
) -> Factorization:
    if isinstance(problem, StreamedProblem):
        return streaming.learnt(problem, rank, request, plan, fixed, in_memory=_learnt)
    method, options = plan.solver, plan.options
    advice.warn_of_idle_options(method, request.options)
    problem = problem.for_solver(method, options)
    problem.check_room(rank + extra_atoms(rank) * plan.searches)
    descent = Descent(problem, method, options, keeps_zeros=request.keeps_zeros, fixed=fixed)
    best = (_restarted if request.restarts > 1 else _one_fit)(descent, rank, request, plan)
    if method.learns_atoms and not method.labelled:
        advice.warn_if_poor(problem, best, method)
        advice.warn_of_empty_atoms(best.dictionary, best.activations, options)
    return best


def _restarted(descent: Descent, rank: int, request: Request, plan: Plan) -> Factorization:
    seeds = np.random.SeedSequence(request.seed).generate_state(request.restarts - 1)
    requests = [request, *(replace(request, start="random", seed=int(seed)) for seed in seeds)]
    best = best_of_restarts(_one_fit(descent, rank, each, plan) for each in requests)
    problem, rng = descent.problem, np.random.default_rng([int(seeds[0]), 2])
    if (samples := problem.data.shape[1]) < 2:
        return replace(best, stability=np.zeros(rank))
    # A bar of known length counts the restarts alone.
    unseen = replace(
        requests[1], callback=None, progress=None if plan.steps(1) else request.progress
    )
    # With each sample twice, the cost weighs as much against a penalty on the atoms as before.
    repeats = 2 if penalised_factors(plan.options)[0] else 1

    def atoms_of(half: np.ndarray) -> np.ndarray:
        part = replace(descent, problem=problem.of_samples(np.sort(half).repeat(repeats)))
        seeded = replace(unseen, seed=int(rng.integers(2**32)))
        return _one_fit(part, rank, seeded, replace(plan, warns_if_cut_short=False)).dictionary

    orders = (rng.permutation(samples) for _ in range(min(request.restarts, MOST_SPLITS)))
    halves = ((atoms_of(order[::2]), atoms_of(order[1::2])) for order in orders)
    return replace(best, stability=atom_stability(best.dictionary, halves, problem.mean_sample()))


def _one_fit(descent: Descent, rank: int, request: Request, plan: Plan) -> Factorization:
    descent = replace(descent, seed=request.seed)
    if request.has_named_start:
        begun = beginning.from_name(descent, rank, request.start, request.seed, plan)
    else:
        begun = beginning.from_arrays(descent, rank, *request.start)
    descent, atoms, activations = begun
    is_scale_free = request.has_named_start and not any(penalised_factors(plan.options))
    record = _Record(descent, request, has_unit_atoms=plan.is_general and is_scale_free)
    costs = descent.run(atoms, activations, plan.stop, record.add)
    if plan.warns_if_cut_short and plan.stop.has_cut_short(costs):
        advice.warn_of_no_convergence(plan.solver, len(costs))
    room = (plan.stop.iterations or 0) - len(costs)  # the count limits the entries of the costs
    if plan.searches and room and plan.stop.has_converged(costs):
        for cost in search(descent, (atoms, activations), costs, plan.stop, request.seed):
            if cost is not None:
                record.add(cost, atoms, activations)
                if not (room := room - 1):
                    break
            elif request.progress:
                request.progress()
    return record.result(atoms, activations)


class _Record:
    """What the user sees of a fit, in the user's units."""

    def __init__(self, descent: Descent, request: Request, has_unit_atoms: bool = False) -> None:
        self._descent, self._request, self._has_unit_atoms = descent, request, has_unit_atoms
        self._costs: list[float] = []

    def add(self, cost: float, atoms: Array, activations: Array) -> None:
        self._costs.append(cost * self._descent.cost_unit)
        if self._request.progress:
            self._request.progress()
        if self._request.callback:
            if self._has_unit_atoms or self._descent.held:
                atoms, activations = atoms.copy(order="K"), activations.copy()
            shown = self._shown(atoms, activations)
            self._request.callback(len(self._costs), self._costs[-1], *shown)

    def result(self, atoms: np.ndarray, activations: np.ndarray) -> Factorization:
        method, options = self._descent.solver, self._descent.options
        for name, factor in (("dictionary", atoms), ("activations", activations)):
            if not (factor.min() >= 0 and np.isfinite(factor.max())):
                raise InputError(
                    f"Solver {method.name} left negative or non-finite values in the {name}. "
                    f"Check its options and start, or its code in {method.path.name}."
                )
        factors = self._shown(atoms, activations)
        return Factorization(*factors, np.array(self._costs), method.name, options)

    def _shown(self, atoms: Array, activations: Array) -> tuple[Array, Array]:
        if self._has_unit_atoms:
            normalize_atoms(atoms, activations)
        units = self._descent.atom_unit, self._descent.code_unit
        atoms, activations = _scaled(atoms, units[0]), _scaled(activations, units[1])
        if self._descent.fixed is not None:
            restore_atoms(atoms, activations, beside(atoms, self._descent.fixed))
        return atoms, activations


def _scaled(factor: Array, unit: float) -> Array:
    return factor if unit == 1 else factor * np.float32(unit)
