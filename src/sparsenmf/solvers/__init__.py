"""One file a solver, found by its name. A file that starts with ``_`` is no solver."""

from typing import TYPE_CHECKING, Any

from sparsenmf.loops.options import Count, CountOrZero, Fraction, NonNegative, Positive
from sparsenmf.objectives.weights import Weights
from sparsenmf.solvers._registry import Solver, find_solver, solver_names, working_solvers

if TYPE_CHECKING:
    from sparsenmf.backends.cpu.jit import kernel

__all__ = [
    "Count",
    "CountOrZero",
    "Fraction",
    "NonNegative",
    "Positive",
    "Solver",
    "Weights",
    "find_solver",
    "kernel",
    "solver_names",
    "working_solvers",
]


def __getattr__(name: str) -> Any:
    if name != "kernel":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sparsenmf.backends.cpu.jit import kernel  # on demand, since numba is slow to import

    return kernel
