"""Run any solver on a matrix: the one entry that the workflow, estimator and commands share."""

import math
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.cuda.arrays import beside, to_host
from sparsenmf.backends.exact import total_cost
from sparsenmf.backends.matrices import Matrix, mean_of
from sparsenmf.core import advice
from sparsenmf.core.advice import PENALTIES
from sparsenmf.core.checks import (
    checked_count,
    checked_matrix,
    checked_rank,
    in_units,
    working_unit,
)
from sparsenmf.core.devices import watching_beside
from sparsenmf.core.frames import names_of
from sparsenmf.core.problem import Problem, checked_problem
from sparsenmf.core.result import Factorization
from sparsenmf.core.starts import STARTS, Factors, flat_activations, random_start
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.objectives.costs import find_cost
from sparsenmf.solvers import Solver, find_solver

Callback = Callable[[int, float, np.ndarray, np.ndarray], object]
PAPER_SOLVER = "multiplicative"
CONSTRAINED_SOLVER = "scwa"  # has every option of the digits paper, such as constraint
GENERAL_OPTIONS = {"beta", *PENALTIES}
_FREE_ITERATIONS = 10  # before an L1 penalty applies


def factorize(
    data: ArrayLike | Matrix,
    rank: int,
    solver: str | None = None,
    seed: int | None = 0,
    *,
    start: str | tuple[ArrayLike, ArrayLike] = "random",
    dictionary: ArrayLike | Factorization | None = None,
    tolerance: float = 0.0,
    callback: Callback | None = None,
    threads: int | None = None,
    weights: ArrayLike | Matrix | None = None,
    missing: str = "error",
    restarts: int = 1,
    device: str = "cpu",
    **options: Any,
) -> Factorization:
    """Approximate non-negative ``data`` (features x samples) by two non-negative factors.

    Parameters
    ----------
    data
        Never changed. float32 in Fortran order is the fastest form. Other types are
        copied to float32. SciPy sparse matrices stay sparse, and masked cells are left out.
    rank
        The number of atoms.
    solver, **options
        ``sparsenmf solvers`` lists them. The digits paper's solvers take ``inner`` and
        ``outer``, the others ``iterations``. With none named it is ``multiplicative``,
        ``hals`` if there are weights, missing values or penalties, and ``beta`` given ``beta=``.
    seed
        Fixes the start, and so the result. ``None`` draws a fresh one.
    start
        ``"random"``, ``"nndsvd"``, ``"nndsvda"``, ``"nndsvdar"``, or a pair
        (dictionary, activations).
    dictionary
        Atoms (features x rank) to hold fixed. Each sample is then encoded on its own, in one
        step, as ``NMF.transform`` does. The one cost has no l0 term. A ``Factorization`` brings
        the solver and options that learnt it, unless others are given.
    tolerance
        Stop once an iteration changes the cost by less than this share of it.
    callback
        Called as ``callback(iteration, cost, dictionary, activations)`` after each
        iteration, counting from 1. Copy the arrays to keep them.
    threads
        By default as many as BLAS would use. The result does not depend on it.
    weights
        What each cell's cost counts for: the data's shape, or one row or column. Under sparse
        weights, only their stored cells count.
    missing
        ``"ignore"`` leaves cells that hold NaN out of the fit.
    restarts
        Fit this many times and keep the lowest cost. All starts but the first are random.
    device
        ``"cuda"`` runs on an NVIDIA GPU, with the extra ``cuda``. CuPy data gives CuPy factors.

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
    # A solver's own option comes before an argument of the same name.
    own = {} if solver is None else find_solver(solver).parameters
    if "weights" in own and weights is not None:
        options["weights"], weights = weights, None
    if "restarts" in own and restarts != 1:
        options["restarts"], restarts = restarts, 1
    if "device" in own and device != "cpu":
        options["device"], device = device, "cpu"
    problem = checked_problem(data, weights, missing, device)
    features, samples = names_of(data)
    if isinstance(dictionary, Factorization):
        from sparsenmf.core.defaults import choose_encoder

        if features and dictionary.feature_names not in (None, features):
            raise InputError(
                "The data's rows are not the features of the dictionary, in its order. "
                "Select and order them by its feature_names."
            )
        choice = choose_encoder(dictionary, solver, options, None, takes_piano=True)
        method, checked = choice.solver, choice.options
        features, dictionary = features or dictionary.feature_names, dictionary.dictionary
    else:
        if solver is None:
            needs_more = problem.weights or options.keys() & GENERAL_OPTIONS
            solver = general_solver(options) if needs_more else PAPER_SOLVER
        method = find_solver(solver)
        checked = method.check_options(options)
        if dictionary is None:
            advice.warn_of_idle_options(method, options)
        else:
            refuse_idle_options(method, checked, options)
    result = fit(
        problem,
        rank,
        method,
        checked,
        seed,
        start=start,
        dictionary=dictionary,
        tolerance=tolerance,
        callback=watching_beside(data, callback),
        threads=threads,
        restarts=restarts,
    )
    atoms, activations = beside(data, result.dictionary), beside(data, result.activations)
    return replace(
        result,
        dictionary=atoms,
        activations=activations,
        feature_names=features,
        sample_names=samples,
    )


def general_solver(options: Mapping[str, Any]) -> str:
    """The solver for users' own data, which may be sparse, incomplete or penalised."""
    if theirs := options.keys() & find_solver(CONSTRAINED_SOLVER).options.keys():
        raise InputError(
            f"{min(theirs)} is an option of the digits paper's solvers, which take no weights, "
            "missing values, penalties or beta. Leave out one or the other. An L1 penalty also "
            "makes a factor sparse."
        )
    return "beta" if "beta" in options else "hals"


def fit(
    problem: Problem,
    rank: int,
    method: Solver,
    options: dict[str, Any],
    seed: int | None,
    *,
    start: Any = "random",
    dictionary: ArrayLike | None = None,
    tolerance: float = 0.0,
    callback: Callback | None = None,
    threads: int | None = None,
    restarts: int = 1,
) -> Factorization:
    """``factorize``, for data and options that are already checked.

    The result is on the host. ``callback`` gets the factors on the problem's device.
    """
    learns = dictionary is None and method.learns_atoms
    rank = checked_rank(rank, problem.data.shape, is_fixed=not learns)
    seed = None if seed is None else checked_count(seed, "seed", 0)
    threads = None if threads is None else checked_count(threads, "threads", 1)
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1):
        raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance!r}.")
    if checked_count(restarts, "restarts", 1) > 1 and not learns:
        raise InputError("With a fixed dictionary, restarts would all end alike. Leave them out.")
    if dictionary is None or not method.learns_atoms:
        problem = problem.for_solver(method, options)
        problem.check_room(rank)
    advice.warn_of_zeros(problem, method, options)
    run = _Run(problem, rank, method, options, tolerance, callback)

    with using_threads(threads):
        best = run.from_start(start, seed, dictionary)
        if restarts > 1:
            best = _best_of_restarts(run, best, seed, restarts)
        if learns and not method.labelled:
            advice.warn_if_poor(problem, best.dictionary, best.activations, method, options)
            advice.warn_of_empty_atoms(best.dictionary, best.activations, options)
    return best


def refuse_idle_options(method: Solver, options: dict[str, Any], given: Collection[str]) -> None:
    """With a fixed dictionary, least squares and beta heed only options on activations."""
    from sparsenmf.core.encoding import is_least_squares

    acting = {"activation_l1", "activation_l2", "beta"}
    if options.get("constraint") == 3:
        acting |= {"constraint", "activation_sparseness"}
    if is_least_squares(method, options):
        work = "gives exact least squares"
    elif method.cost == "beta" and method.learns_atoms and not method.encode:
        work = "makes a set number of updates"
    else:
        return
    if idle := [name for name in given if name not in acting]:
        raise InputError(
            f"With a fixed dictionary, {method.name} {work}, on which "
            f"{', '.join(idle)} would have no effect. Leave that out."
        )


@dataclass(frozen=True)
class _Run:
    """Solvers work on data / unit, atoms / atom_unit and activations x atom_unit / unit."""

    problem: Problem
    rank: int
    method: Solver
    options: dict[str, Any]
    tolerance: float
    callback: Callback | None

    @property
    def _cost_unit(self) -> float:
        degree = find_cost(self.method.cost_under(self.options)).degree
        return self.problem.unit**degree * self.problem.weight_unit

    def from_start(self, start: Any, seed: int | None, fixed: ArrayLike | None) -> Factorization:
        method, problem = self.method, self.problem
        atoms, activations, atom_unit = self._start(start, seed, fixed)
        code_unit = problem.unit / atom_unit
        options = self._in_units(atom_unit, code_unit)
        if fixed is not None and method.learns_atoms:
            steps: Any = self._encode_once(atoms, activations, options)
        else:
            atoms, activations = problem.placed(atoms), problem.placed(activations)
            steps = self._solve(atoms, activations, options)
        if not isinstance(steps, Iterator):
            raise InputError(
                f"solve in {method.path} must change the factors in place and yield after each "
                "iteration. Add a yield, and return nothing."
            )
        costs: list[float] = []
        for cost in steps:
            if cost is None:
                cost = self._cost(to_host(atoms), to_host(activations), options)
            costs.append(float(cost) * self._cost_unit)
            if self.callback:
                shown = _scaled(atoms, atom_unit), _scaled(activations, code_unit)
                self.callback(len(costs), costs[-1], *shown)
            change = abs(costs[-2] - costs[-1]) if len(costs) > 1 else math.inf
            if self.tolerance and change <= self.tolerance * costs[-2:][0]:
                break
        atoms, activations = to_host(atoms), to_host(activations)
        for name, factor in (("dictionary", atoms), ("activations", activations)):
            if not (factor.min() >= 0 and np.isfinite(factor.max())):
                raise InputError(
                    f"Solver {method.name} left negative or non-finite values in the {name}. "
                    f"Check its options and start, or its code in {method.path.name}."
                )
        factors = _scaled(atoms, atom_unit), _scaled(activations, code_unit)
        return Factorization(*factors, np.array(costs), method.name, self.options)

    def _solve(self, atoms: np.ndarray, activations: np.ndarray, options: dict[str, Any]) -> Any:
        data, weights = self.problem.on_device
        taken = [weights] if self.method.weighted else []
        return self.method.solve(data, atoms, activations, *taken, **options)

    def _in_units(self, atom_unit: float, code_unit: float) -> dict[str, Any]:
        units = (atom_unit, atom_unit**2, code_unit, code_unit**2)
        return self.options | {
            name: self.options[name] * unit / self._cost_unit
            for name, unit in zip(PENALTIES, units, strict=True)
            if self.options.get(name)
        }

    def _cost(self, atoms: np.ndarray, activations: np.ndarray, options: dict[str, Any]) -> float:
        data, weights = self.problem.data, self.problem.weights
        cost = total_cost(self.method.cost_under(options), data, atoms, activations, weights)
        terms = ((atoms, 1), (atoms, 2), (activations, 1), (activations, 2))
        for name, (factor, power) in zip(PENALTIES, terms, strict=True):
            if options.get(name):
                cost += options[name] * np.power(factor, power, dtype=np.float64).sum() / power
        return cost

    def _encode_once(
        self, atoms: np.ndarray, activations: np.ndarray, options: dict[str, Any]
    ) -> Iterator[None]:
        from sparsenmf.core.encoding import encode_problem

        in_working_units = replace(self.problem, unit=1.0, weight_unit=1.0)
        activations[:] = encode_problem(in_working_units, atoms, self.method, options)
        yield

    def _start(
        self, start: Any, seed: int | None, fixed: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Fresh factors (atoms and rows of activations contiguous), and the atoms' unit."""
        data, rank = self.problem.data, self.rank
        if isinstance(start, str):
            if start not in STARTS:
                raise unknown_name("start", start, STARTS)
            if fixed is None and not self.method.learns_atoms:
                raise InputError(f"{self.method.name} learns no atoms. Give them as dictionary=.")
            if fixed is None:
                return self._adapted(*STARTS[start](data, rank, seed))
            given: tuple[Any, Any] = (fixed, None)
        elif isinstance(start, tuple | list) and len(start) == 2:
            given = (start[0] if fixed is None else fixed, start[1])
        else:
            raise InputError(
                "start must be 'random', 'nndsvd' or a pair (dictionary, activations)."
            )
        atoms, peak = _checked_factor(given[0], "dictionary", (data.shape[0], rank))
        atom_unit = working_unit(peak)
        atoms = in_units(atoms, atom_unit, "F")
        if given[1] is None:
            return atoms, flat_activations(data, atoms), atom_unit
        activations, _ = _checked_factor(given[1], "activations", (rank, data.shape[1]))
        return atoms, in_units(activations, self.problem.unit / atom_unit, "C"), atom_unit

    def _adapted(
        self, atoms: np.ndarray, activations: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Suit a named start to missing cells and to penalties."""
        problem = self.problem
        if problem.weights and (mean := mean_of(problem.data)):
            activations *= np.float32(problem.known_mean() / mean)
        if not any(self.options.get(name) for name in PENALTIES):
            return atoms, activations, 1.0
        if self.options.get("dictionary_l1") or self.options.get("activation_l1"):
            # Atoms that fit nothing yet are not worth their L1, and once empty they stay so.
            free = dict.fromkeys(PENALTIES, 0.0) | {"iterations": _FREE_ITERATIONS}
            options = {name: free.get(name, value) for name, value in self.options.items()}
            factors = problem.placed(atoms), problem.placed(activations)
            list(islice(self._solve(*factors, options), _FREE_ITERATIONS))
            atoms, activations = map(to_host, factors)
        # How hard a penalty bites depends on its factor's scale, so the two start equally long.
        lengths = np.linalg.norm(atoms, axis=0), np.linalg.norm(activations, axis=1)
        live = (lengths[0] > 0) & (lengths[1] > 0)
        scales = np.sqrt(np.where(live, lengths[1], 1) / np.where(live, lengths[0], 1))
        atoms *= scales
        activations /= scales[:, None]
        return atoms, activations, 2.0 ** (math.log2(problem.unit) // 2)


def _best_of_restarts(
    run: _Run, first: Factorization, seed: int | None, restarts: int
) -> Factorization:
    from sparsenmf.core.restarts import atom_stability

    best, others, costs = first, [], [first.costs[-1]]
    for fresh in np.random.SeedSequence(seed).generate_state(restarts - 1):
        result = run.from_start("random", int(fresh), None)
        costs.append(result.costs[-1])
        if costs[-1] < best.costs[-1]:
            best, result = result, best
        others.append(result.dictionary)
    stability = atom_stability(best.dictionary, others)
    return replace(best, restart_costs=np.array(costs), stability=stability)


def _scaled(factor: np.ndarray, unit: float) -> np.ndarray:
    return factor if unit == 1 else factor * np.float32(unit)


def _checked_factor(factor: Any, name: str, shape: tuple[int, int]) -> tuple[np.ndarray, float]:
    array, peak = checked_matrix(factor, f"given {name}")
    if array.shape != shape:
        raise InputError(
            f"The given {name} has shape {array.shape}; this data and rank need {shape}."
        )
    return array, peak


def load_kernels(solver: str) -> None:
    """Load or compile a solver's kernels, so that a timing leaves that out."""
    data = np.random.default_rng(0).random((64, 16), np.float32).T
    start: Factors = random_start(data, 5, 0)
    known = find_solver(solver).options
    short = {"iterations": 1, "warmup": 1, "outer": 1, "constraint": 1}
    options: dict[str, Any] = {name: value for name, value in short.items() if name in known}
    with warnings.catch_warnings(action="ignore"):  # so short a fit is a poor one
        factorize(data, 5, solver, start=start, threads=1, **options)
