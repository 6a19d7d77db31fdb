"""Run any solver on a matrix: the one entry that the workflow, estimator and commands share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.core.checks import (
    checked_count,
    checked_matrix,
    checked_rank,
    in_units,
    working_unit,
)
from sparsenmf.core.encoding import encode
from sparsenmf.core.starts import Factors, flat_activations, nndsvd_start, random_start
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.solvers import Solver, find_solver
from sparsenmf.solvers.cpu.blocks import using_threads
from sparsenmf.solvers.loops.costs import COSTS, total_cost

Callback = Callable[[int, float, np.ndarray, np.ndarray], object]
_STARTS = {"random": random_start, "nndsvd": nndsvd_start}


@dataclass(frozen=True, eq=False)
class Factorization:
    """``dictionary @ activations`` approximates the data; ``costs`` has one entry an iteration."""

    dictionary: np.ndarray
    activations: np.ndarray
    costs: np.ndarray
    solver: str


def factorize(
    data: ArrayLike,
    rank: int,
    solver: str = "multiplicative",
    seed: int | None = 0,
    *,
    start: str | tuple[ArrayLike, ArrayLike] = "random",
    dictionary: ArrayLike | None = None,
    tolerance: float = 0.0,
    callback: Callback | None = None,
    threads: int | None = None,
    **options: Any,
) -> Factorization:
    """Approximate non-negative ``data`` (features x samples) by two non-negative factors.

    Parameters
    ----------
    data
        Never changed. float32 in Fortran order is the fastest form. Other types are
        copied to float32, and SciPy sparse matrices are made dense.
    rank
        The number of atoms.
    solver, **options
        ``sparsenmf solvers`` lists them. The digits paper's solvers take ``inner`` and
        ``outer``, the others ``iterations``.
    seed
        Fixes the start, and so the result. ``None`` draws a fresh one.
    start
        ``"random"``, ``"nndsvd"`` or a pair (dictionary, activations).
    dictionary
        Atoms (features x rank) to hold fixed. Each sample is then encoded on its own, in one
        step, as ``NMF.transform`` does. The one cost has no l0 term.
    tolerance
        Stop once an iteration changes the cost by less than this share of it.
    callback
        Called as ``callback(iteration, cost, dictionary, activations)`` after each
        iteration, counting from 1. Copy the arrays to keep them.
    threads
        By default as many as BLAS would use. The result does not depend on it.

    Returns
    -------
    Factorization
        With float32 ``dictionary`` (features x rank) and ``activations`` (rank x samples).

    Raises
    ------
    InputError
        For negative or non-finite data, an impossible rank, or an unknown solver or option.

    Examples
    --------
    >>> data = np.random.default_rng(0).random((20, 100))
    >>> factorize(data, 4, solver="kl", iterations=30).activations.shape
    (4, 100)
    """
    method = find_solver(solver)
    given, options = options, method.check_options(options)
    if dictionary is not None and method.cost == "euclidean" and not method.encode and given:
        raise InputError(
            f"With a fixed dictionary, {solver} gives exact least squares, on which "
            f"{', '.join(given)} would have no effect. Leave that out."
        )
    matrix, peak = checked_matrix(data, "data")
    rank = checked_rank(rank, matrix.shape)
    seed = None if seed is None else checked_count(seed, "seed", 0)
    threads = None if threads is None else checked_count(threads, "threads", 1)
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1):
        raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance!r}.")

    unit = working_unit(peak)
    as_given = unit == 1 and matrix.dtype == np.float32 and matrix.flags.forc
    matrix = matrix.view() if as_given else in_units(matrix, unit, "F")
    matrix.flags.writeable = False

    with using_threads(threads):
        atoms, activations, atom_unit = _start(matrix, unit, rank, method, seed, start, dictionary)
        if dictionary is None or not method.learns_atoms:
            steps = method.solve(matrix, atoms, activations, **options)
        else:
            steps = _encode_once(matrix, atoms, activations, method, threads, options)
        if not isinstance(steps, Iterator):
            raise InputError(
                f"solve in {method.path} must change the factors in place and yield after each "
                "iteration. Add a yield, and return nothing."
            )
        costs: list[float] = []
        for cost in steps:
            if cost is None:
                cost = total_cost(method.cost, matrix, atoms, activations)
            costs.append(float(cost) * unit ** COSTS[method.cost].degree)
            if callback:
                shown = _scaled(atoms, atom_unit), _scaled(activations, unit / atom_unit)
                callback(len(costs), costs[-1], *shown)
            if tolerance and len(costs) > 1 and abs(costs[-2] - costs[-1]) <= tolerance * costs[-2]:
                break
    for name, factor in (("dictionary", atoms), ("activations", activations)):
        if not (factor.min() >= 0 and np.isfinite(factor.max())):
            raise InputError(
                f"Solver {solver} left negative or non-finite values in the {name}. "
                f"Check its options and start, or its code in {method.path.name}."
            )
    return Factorization(
        _scaled(atoms, atom_unit), _scaled(activations, unit / atom_unit), np.array(costs), solver
    )


def _scaled(factor: np.ndarray, unit: float) -> np.ndarray:
    return factor if unit == 1 else factor * np.float32(unit)


def _start(
    data: np.ndarray,
    unit: float,
    rank: int,
    method: Solver,
    seed: int | None,
    start: Any,
    fixed: ArrayLike | None,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Fresh factors (atoms and rows of activations contiguous), and the atoms' unit."""
    if isinstance(start, str):
        if start not in _STARTS:
            raise unknown_name("start", start, _STARTS)
        if fixed is None and not method.learns_atoms:
            raise InputError(f"{method.name} learns no atoms. Give them as dictionary=.")
        if fixed is None:
            return *_STARTS[start](data, rank, seed), 1.0
        given: tuple[Any, Any] = (fixed, None)
    elif isinstance(start, tuple | list) and len(start) == 2:
        given = (start[0] if fixed is None else fixed, start[1])
    else:
        raise InputError("start must be 'random', 'nndsvd' or a pair (dictionary, activations).")
    atoms, peak = _checked_factor(given[0], "dictionary", (data.shape[0], rank))
    atom_unit = working_unit(peak)
    atoms = in_units(atoms, atom_unit, "F")
    if isinstance(start, str):
        return atoms, flat_activations(data, atoms), atom_unit
    activations, _ = _checked_factor(given[1], "activations", (rank, data.shape[1]))
    return atoms, in_units(activations, unit / atom_unit, "C"), atom_unit


def _checked_factor(factor: Any, name: str, shape: tuple[int, int]) -> tuple[np.ndarray, float]:
    array, peak = checked_matrix(factor, f"given {name}")
    if array.shape != shape:
        raise InputError(
            f"The given {name} has shape {array.shape}; this data and rank need {shape}."
        )
    return array, peak


def _encode_once(
    data: np.ndarray,
    atoms: np.ndarray,
    activations: np.ndarray,
    method: Solver,
    threads: int | None,
    options: dict,
) -> Iterator[None]:
    activations[:] = encode(data, atoms, method.name, threads, **options)
    yield


def load_kernels(solver: str) -> None:
    """Load or compile a solver's kernels, so that a timing leaves that out."""
    data = np.random.default_rng(0).random((64, 16), np.float32).T
    start: Factors = random_start(data, 5, 0)
    known = find_solver(solver).options
    short = {"iterations": 1, "warmup": 1, "outer": 1, "constraint": 1}
    options: dict[str, Any] = {name: value for name, value in short.items() if name in known}
    factorize(data, 5, solver, start=start, threads=1, **options)
