"""Turn a user's choice of solver into a fit, for the estimator and the command line."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sparsenmf.core.advice import PENALTIES, warn_of_dropped_constraint, warn_of_idle_options
from sparsenmf.core.factorization import (
    CONSTRAINED_SOLVER,
    GENERAL_OPTIONS,
    fit,
    general_solver,
    refuse_idle_options,
)
from sparsenmf.core.problem import Problem
from sparsenmf.core.result import Factorization
from sparsenmf.errors import InputError
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.solvers import Solver, find_solver

# The papers stop their solvers after a few steps. Someone who names none wants a converged fit.
DEFAULT_ITERATIONS, DEFAULT_TOLERANCE = 300, 1e-4


@dataclass(frozen=True)
class Choice:
    solver: Solver
    options: dict[str, Any]  # all of them, defaults included
    tolerance: float
    unit_atoms: bool = False

    @property
    def iterations(self) -> int | None:
        """The most iterations that can run, if the solver's options tell."""
        return self.options.get(iteration_option(self.solver))

    def fit(self, problem: Problem, rank: int, seed: int | None, **settings: Any) -> Factorization:
        result = fit(
            problem, rank, self.solver, self.options, seed, tolerance=self.tolerance, **settings
        )
        if self.unit_atoms and settings.get("dictionary") is None:
            normalize_atoms(result.dictionary, result.activations)
        return result

    def warn_if_unconverged(
        self, costs: Sequence[float], category: type[Warning], setting: str
    ) -> None:
        if self.tolerance and len(costs) > 1 and len(costs) == self.iterations:
            change = abs(costs[-2] - costs[-1])
            # The cost of an exact fit shrinks by a steady share for ever.
            is_exact = costs[-1] <= self.tolerance * costs[0]
            if change > self.tolerance * costs[-2] and not is_exact:
                warnings.warn(
                    f"{self.solver.name} had not converged after {len(costs)} iterations. "
                    f"Raise its option {iteration_option(self.solver)} ({setting}), or the "
                    "tolerance.",
                    category,
                    stacklevel=2,
                )


def iteration_option(method: Solver) -> str:
    return (
        "outer"
        if "outer" in method.options and "iterations" not in method.options
        else "iterations"
    )


def encoding_options(
    method: Solver, options: Mapping[str, Any], iterations_run: int
) -> dict[str, Any]:
    """Encode for as many iterations as the fit took, not for a cap that it never reached."""
    if "iterations" not in options or "iterations" not in method.options:
        return dict(options)
    return {
        **options,
        "iterations": min(options["iterations"], max(iterations_run, method.options["iterations"])),
    }


def choose_solver(
    solver: str | None,
    options: Mapping[str, Any],
    tolerance: float | None,
    iterations: int | None = None,
    takes_piano: bool = False,
) -> Choice:
    """A named solver runs as it does in the workflow; with None, the fit runs to convergence."""
    method = find_solver(solver or CONSTRAINED_SOLVER)
    defaults: dict[str, Any] = {}
    if not solver:
        if options.keys() & method.options.keys() and not options.keys() & GENERAL_OPTIONS:
            defaults["warm"] = True
        else:
            method = find_solver(general_solver(options))
        defaults[iteration_option(method)] = DEFAULT_ITERATIONS
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    if method.labelled and not takes_piano:
        raise InputError(
            f"The atoms of {solver} are piano keys, so it does not suit general data. "
            "Choose another solver, or call sparsenmf.factorize on an ERBT spectrogram."
        )
    if iterations is not None:
        if (name := iteration_option(method)) in options:
            raise InputError(f"The iterations are set twice. Leave out the option {name}.")
        defaults[name] = iterations
    checked = method.check_options({**defaults, **options})
    warn_of_idle_options(method, options)
    # Under a penalty the atoms' scale is part of the result.
    is_free = "normalize" not in checked and not any(checked.get(name) for name in PENALTIES)
    return Choice(method, checked, tolerance or 0.0, unit_atoms=solver is None and is_free)


def choose_encoder(
    saved: Factorization,
    solver: str | None,
    options: Mapping[str, Any],
    iterations: int | None,
    takes_piano: bool = False,
) -> Choice:
    """Apply saved atoms as they were learnt, unless another solver or cost is asked for."""
    kept: dict[str, Any] = {}
    if saved.solver and solver in (None, saved.solver):
        method = find_solver(saved.solver)
        if solver or options.keys() <= method.options.keys():
            solver, kept = (
                saved.solver,
                encoding_options(method, saved.options or {}, len(saved.costs)),
            )
    choice = choose_solver(solver, options, None, iterations, takes_piano)
    asked = [*options, *[iteration_option(choice.solver)] * (iterations is not None)]
    given = {name: choice.options[name] for name in asked}
    kept = {name: value for name, value in kept.items() if name not in PENALTIES[:2]}
    merged = choice.solver.check_options(choice.options | kept | given)
    refuse_idle_options(choice.solver, merged, given)
    warn_of_dropped_constraint(merged)
    return Choice(choice.solver, merged, 0.0)
