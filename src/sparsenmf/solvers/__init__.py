"""One file a solver, found by its name. Files that start with ``_`` hold shared loops."""

from sparsenmf.solvers._registry import Solver, find_solver, solver_names

__all__ = ["Solver", "find_solver", "solver_names"]
