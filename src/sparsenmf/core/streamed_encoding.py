"""Encode streamed data with fixed atoms, under any solver."""

from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.core import beginning
from sparsenmf.core.descent import Descent
from sparsenmf.core.encoding import encode_problem
from sparsenmf.core.plan import Plan
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.streamed_problem import Reading, StreamedProblem
from sparsenmf.objectives.penalties import penalties_of
from sparsenmf.solvers import Solver, find_solver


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
