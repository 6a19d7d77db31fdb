"""Every default: which solver a request gets, when it stops, and whether it searches."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from sparsenmf.core.checks import checked_array
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.errors import InputError
from sparsenmf.objectives.penalties import penalty_options
from sparsenmf.solvers import Solver, find_solver

GENERAL_SOLVERS = ("hals", "beta")  # for users' own data; the others keep their papers' updates
CONSTRAINED_SOLVER = "scwa"  # has every option of the digits paper, such as constraint
MOST_ITERATIONS, TOLERANCE = 1000, 1e-4
QUIET_ITERATIONS = 3  # one may be only a pause, after momentum has overshot
NOT_FOR_DIGIT_SOLVERS = (
    "{} is an option of the digits paper's solvers, which take no weights, missing values, "
    "penalties or beta. Leave out one or the other. An L1 penalty also makes a factor sparse."
)


class Stop(NamedTuple):
    """After ``iterations``, or once ``patience`` in a row change the cost by under that share."""

    iterations: int | None  # None for a solver that has no count
    tolerance: float = 0.0
    patience: int = 1
    # It gives up once ``horizon`` more iterations at its pace would not reach ``target``.
    target: float = math.inf
    horizon: float = 0.0

    def is_reached(self, costs: Sequence[float]) -> bool:
        if len(costs) > 1 and costs[-1] - self.target > self.horizon * (costs[-2] - costs[-1]):
            return True
        return self.has_converged(costs)

    def has_converged(self, costs: Sequence[float]) -> bool:
        if not self.tolerance or len(costs) <= self.patience:
            return False
        steps = pairwise(costs[-1 - self.patience :])
        return all(abs(before - after) <= self.tolerance * before for before, after in steps)

    def has_cut_short(self, costs: Sequence[float]) -> bool:
        if not self.tolerance or len(costs) != self.iterations or self.has_converged(costs):
            return False
        # The cost of an exact fit shrinks by a steady share for ever.
        return costs[-1] > self.tolerance * costs[0]


@dataclass(frozen=True)
class Plan:
    solver: Solver
    options: dict[str, Any]  # all of them; a count of None stands for "until it converges"
    stop: Stop
    warns_if_cut_short: bool = False
    searches: bool = False
    # A random start under KL is first fitted by least squares, outside any count.
    starts_from_squares: bool = False

    @property
    def is_general(self) -> bool:
        return self.solver.name in GENERAL_SOLVERS

    def steps(self, restarts: int) -> int | None:
        """The length of a progress bar, where that is known."""
        count = self.options.get(count_option(self.solver))
        return None if self.searches or not count else count * restarts


def count_option(method: Solver) -> str:
    """What the solver calls its number of iterations."""
    is_outer = "outer" in method.parameters and "iterations" not in method.parameters
    return "outer" if is_outer else "iterations"


def plan_for(request: Request) -> Plan:
    method, implied = _solver_and_options(request)
    name, tolerance = count_option(method), request.tolerance
    given = dict(request.options)
    if name in method.parameters and given.get(name) is None:
        given.pop(name, None)
    is_counted = name in given
    if request.most_iterations is not None:
        if is_counted:
            raise InputError(f"The iterations are set twice. Leave out the option {name}.")
        given[name] = request.most_iterations
    options = method.check_options(implied | given)
    if request.restarts > 1 and _has_mask(request, options):
        raise InputError(
            "Restarts begin at random, and so would lose the zeros that the start is to keep. "
            "Leave out restarts (n_init in NMF)."
        )
    is_general, is_open = method.name in GENERAL_SOLVERS, name not in implied | given

    if tolerance is not None:
        stop = Stop(options.get(name), tolerance)
    elif method.converges and (is_general or not is_counted):
        stop = Stop(options[name], TOLERANCE, QUIET_ITERATIONS)
    else:
        stop = Stop(options.get(name))
    # The piano paper's two labelled methods are defined by their counts.
    if method.converges and is_open and stop.tolerance and not method.labelled:
        stop, options[name] = stop._replace(iterations=MOST_ITERATIONS), None
    is_kl = is_general and method.cost_under(options) == "kl"
    is_default_kl = is_kl and tolerance is None and stop.iterations == MOST_ITERATIONS
    return Plan(
        method,
        options,
        stop,
        warns_if_cut_short=tolerance is not None or not is_counted,
        searches=is_general and request.search and request.has_named_start and stop.tolerance > 0,
        starts_from_squares=is_default_kl,
    )


def _has_mask(request: Request, options: Mapping[str, Any]) -> bool:
    if request.has_named_start or not (request.keeps_zeros or options.get("keep_zeros")):
        return False
    return not all(checked_array(part, "start").all() for part in request.start if part is not None)


def _solver_and_options(request: Request) -> tuple[Solver, dict[str, Any]]:
    """The solver, and the options that it gets unless the request sets them."""
    saved, asked = request.dictionary, request.options.keys()
    if isinstance(saved, Factorization) and saved.solver and request.solver in (None, saved.solver):
        method = find_solver(saved.solver)
        if request.solver or asked <= method.parameters.keys():
            kept = encoding_options(method, saved.options or {}, len(saved.costs))
            return method, {name: value for name, value in kept.items() if value is not None}
    if request.solver is not None:
        return find_solver(request.solver), {}
    general = find_solver("beta" if "beta" in asked else "hals")
    constrained = find_solver(CONSTRAINED_SOLVER)
    if not (theirs := asked & constrained.parameters.keys()):
        return general, {}
    if asked & general.parameters.keys() - {"iterations"}:
        raise InputError(NOT_FOR_DIGIT_SOLVERS.format(min(theirs)))
    return constrained, {"warm": True}


def encoding_options(
    method: Solver, options: Mapping[str, Any], iterations_run: int
) -> dict[str, Any]:
    """Those of a fit's options under which its atoms encode new samples."""
    on_atoms = [name for name in penalty_options() if name.startswith("dictionary_")]
    kept = {name: value for name, value in options.items() if name not in on_atoms}
    if 0 < iterations_run < (kept.get("iterations") or 0) and not method.labelled:
        # The count was a limit that the fit never reached.
        kept["iterations"] = None if method.converges else method.options["iterations"]
    return kept


def refuse_hidden_options(method: Solver, entry: Callable[..., Any]) -> None:
    """An option could not be set where the entry point has an argument of the same name."""
    if hidden := method.parameters.keys() & inspect.signature(entry).parameters.keys():
        raise InputError(
            f"The solver {method.name} has options that are named like arguments of "
            f"{entry.__name__}: {', '.join(sorted(hidden))}. Rename them in {method.path}."
        )


def refuse_piano_solver(method: Solver) -> None:
    if method.labelled:
        raise InputError(
            f"The atoms of {method.name} are piano keys, so it does not suit general data. "
            "Choose another solver, or call sparsenmf.factorize on an ERBT spectrogram."
        )
