"""Turn a user's choice of solver into checked settings, for the estimator and the command line."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sparsenmf.errors import InputError
from sparsenmf.solvers import Solver, find_solver

# The papers stop their solvers after a few steps. Someone who names none wants a converged fit.
DEFAULT_SOLVER = "scwa"
DEFAULT_OPTIONS = {"warm": True, "outer": 300}
DEFAULT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Choice:
    solver: Solver
    options: dict[str, Any]  # all of them, defaults included
    tolerance: float

    @property
    def iterations(self) -> int | None:
        """The most iterations that can run, if the solver's options tell."""
        return self.options.get("iterations", self.options.get("outer"))

    def warn_if_unconverged(self, costs: Sequence[float], category: type[Warning]) -> None:
        if self.tolerance and len(costs) > 1 and len(costs) == self.iterations:
            change = abs(costs[-2] - costs[-1])
            # The cost of an exact fit shrinks by a steady share for ever.
            is_exact = costs[-1] <= self.tolerance * costs[0]
            if change > self.tolerance * costs[-2] and not is_exact:
                option = "iterations" if "iterations" in self.options else "outer"
                warnings.warn(
                    f"{self.solver.name} had not converged after {len(costs)} iterations. "
                    f"Raise its option {option}, or the tolerance.",
                    category,
                    stacklevel=2,
                )

    def encoding_options(self, iterations_run: int) -> dict[str, Any]:
        """Encode for as many iterations as the fit took, not for a cap that it never reached."""
        if not (self.tolerance and "iterations" in self.options):
            return self.options
        enough = max(iterations_run, self.solver.options["iterations"])
        return self.options | {"iterations": min(self.options["iterations"], enough)}


def choose_solver(
    solver: str | None, options: Mapping[str, Any], tolerance: float | None
) -> Choice:
    """A named solver runs as it does in the workflow; None stands for converged least squares."""
    if solver is None:
        solver, options = DEFAULT_SOLVER, {**DEFAULT_OPTIONS, **options}
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    method = find_solver(solver)
    if method.labelled:
        raise InputError(
            f"The atoms of {solver} are piano keys, so it does not suit general data. "
            "Choose another solver, or call sparsenmf.factorize on an ERBT spectrogram."
        )
    return Choice(method, method.check_options(options), tolerance or 0.0)
