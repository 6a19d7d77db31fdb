"""Find a solver's file by name and read what it declares."""

import inspect
import math
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from secrets import randbits
from types import ModuleType
from typing import Any

from sparsenmf.backends.base import Backend
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.loops.options import NonNegative, check_option
from sparsenmf.objectives.costs import beta_name, cost_names, find_cost
from sparsenmf.objectives.penalties import penalty_options

# The most cells of sparse data, zeros included, for each way of taking it.
_MAX_CELLS = {"native": math.inf, "blocks": 10**9, "dense": 10**8}


@dataclass(frozen=True)
class Solver:
    """What a solver's file declares. docs/adding-a-solver.md gives the contract."""

    name: str
    summary: str
    cost: str
    paper: str
    descends: bool
    converges: bool  # given no count, it runs until its cost has settled
    labelled: bool  # its atoms are piano keys
    learns_atoms: bool  # else it needs a dictionary, and holds that fixed
    holds_atoms: bool  # it takes ``held``, the number of first atoms that it must leave alone
    sparse: str  # how it takes sparse data: "native", "blocks" or "dense"
    cuda: str | None  # the same on a GPU: "native" or "dense"; None if it does not run there
    streams: (
        bool  # loops/block_steps.py has its steps, so it learns from data that is not in memory
    )
    weighted: bool  # it takes weights, and so missing values
    takes_backend: bool  # in place of the data and its weights
    takes_seed: bool  # that of the start, which is no option
    is_regularised: bool  # it gives up some of its cost for better factors
    side: tuple[str, ...]  # the options that a contest's data set fills with arrays
    path: Path
    solve: Callable[..., Iterator[float | None]]
    encode: Callable[..., None] | None
    parameters: Mapping[str, inspect.Parameter]

    @property
    def options(self) -> dict[str, Any]:
        """Every option with its default."""
        return {name: parameter.default for name, parameter in self.parameters.items()}

    def steps(
        self,
        backend: Backend,
        dictionary: Any,
        activations: Any,
        options: Mapping[str, Any],
        seed: int | None = 0,
    ) -> Iterator[float | None]:
        """Call ``solve`` with the data in the form that it takes."""
        if self.takes_seed:
            options = {**options, "seed": randbits(32) if seed is None else seed}
        if self.takes_backend:
            return self.solve(backend, dictionary, activations, **options)
        weights = [backend.weights] if self.weighted else []
        return self.solve(backend.data, dictionary, activations, *weights, **options)

    def check_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse unknown options and impossible values; return all options, defaults included."""
        checked = self.options
        for name, value in options.items():
            if name == "seed" and self.takes_seed:
                raise InputError(f"seed is no option: {self.name} gets that of each start.")
            if name not in self.parameters:
                raise unknown_name(f"{self.name} option", name, self.parameters)
            checked[name] = check_option(self.name, self.parameters[name], value)
        return checked

    def cost_under(self, options: Mapping[str, Any]) -> str | float:
        """The cost's name, or the beta of a beta-divergence that has none."""
        if self.cost != "beta":
            return self.cost
        return beta_name(options.get("beta", self.options.get("beta", 1.0)))

    def runs_on(self, device: str) -> bool:
        return device == "cpu" or self.cuda is not None

    def sparse_under(self, options: Mapping[str, Any], device: str = "cpu") -> str:
        """Only some costs can skip the zeros."""
        skips = find_cost(self.cost_under(options)).zero_power > 0
        if device == "cuda":
            return "native" if self.cuda == "native" and skips else "dense"
        return "blocks" if self.sparse == "native" and not skips else self.sparse

    def refusal(
        self,
        shape: tuple[int, ...],
        options: Mapping[str, Any],
        *,
        sparse: bool = False,
        weighted: bool = False,
        device: str = "cpu",
    ) -> str | None:
        """Why it cannot take such data, and what can; None if it can."""
        if not self.runs_on(device):
            able = ", ".join(each.name for each in working_solvers() if each.runs_on(device))
            return f"{self.name} runs only on the CPU. Use the device cpu, or one of: {able}."
        if weighted and not self.weighted:
            return f"{self.name} takes no weights or missing values. Use the solver hals or beta."
        way = self.sparse_under(options, device)
        if sparse and math.prod(shape) > _MAX_CELLS[way]:
            return (
                f"{self.name} would work through all {shape[0]:,} x {shape[1]:,} cells of this "
                f"sparse matrix, and its limit is {_MAX_CELLS[way]:,}. Use a solver that skips "
                "the zeros: hals for least squares, beta at beta=1 for KL, or hit on the CPU for "
                "few atoms in each sample."
            )
        return None


def _folders() -> list[Path]:
    return [Path(folder) for folder in sys.modules["sparsenmf.solvers"].__path__]


def solver_names() -> list[str]:
    """The names of all solver files, in order."""
    stems = (path.stem for folder in _folders() for path in folder.glob("*.py"))
    return sorted(stem for stem in stems if stem.isidentifier() and not stem.startswith("_"))


def find_solver(name: str) -> Solver:
    """Load the solver in the file of this name."""
    if name not in solver_names():
        raise unknown_name("solver", name, solver_names())
    return _load(name)


def working_solvers() -> Iterator[Solver]:
    """Every solver whose file loads."""
    for name in solver_names():
        with suppress(InputError):
            yield _load(name)


def _import(name: str) -> ModuleType:
    try:
        return import_module(f"{__package__}.{name}")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames]
        reason = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
        own = [place for place in places[1:] if Path(place[0]).parent in _folders()]
        where = "{}, line {}".format(*own[-1]) if own else f"{name}.py"
        raise InputError(f"Solver {name} does not load. Fix {where}: {reason}") from error


@cache
def _load(name: str) -> Solver:
    module = _import(name)
    path = Path(inspect.getfile(module))
    costs = [*cost_names(), "beta"]
    if not hasattr(module, "solve") or getattr(module, "COST", None) not in costs:
        raise InputError(
            f"{path} is not a solver: it needs a function solve(data, dictionary, activations) "
            f"and COST set to one of {', '.join(costs)}."
        )
    if getattr(module, "SPARSE", "dense") not in _MAX_CELLS:
        raise InputError(f"Set SPARSE in {path} to one of {', '.join(map(repr, _MAX_CELLS))}.")
    if getattr(module, "CUDA", None) not in (None, "native", "dense"):
        raise InputError(f"Set CUDA in {path} to 'dense', or leave it out.")
    arguments, parameters = inspect.signature(module.solve).parameters, _parameters(module)
    side = getattr(module, "SIDE", ())
    side = (side,) if isinstance(side, str) else tuple(side)
    if lacking := [array for array in side if array not in parameters]:
        raise InputError(f"{path} lists {lacking[0]} in SIDE. Give solve `{lacking[0]}=None`.")
    return Solver(
        name=name,
        summary=(inspect.getdoc(module) or name).splitlines()[0],
        cost=module.COST,
        paper=getattr(module, "PAPER", ""),
        descends=getattr(module, "DESCENDS", False),
        converges=getattr(module, "CONVERGES", False),
        labelled=getattr(module, "LABELLED", False),
        learns_atoms=getattr(module, "LEARNS_ATOMS", True),
        holds_atoms=list(arguments)[3:4] == ["held"],
        sparse=getattr(module, "SPARSE", "dense"),
        cuda=getattr(module, "CUDA", None),
        streams=getattr(module, "STREAMS", False),
        weighted=getattr(module, "WEIGHTS", False),
        takes_backend=next(iter(arguments), "") == "backend",
        takes_seed="seed" in arguments,
        is_regularised=any(getattr(module, name, False) for name in ("REGULARISED", "REGULARIZED")),
        side=side,
        path=path,
        solve=module.solve,
        encode=getattr(module, "encode", None),
        parameters=parameters,
    )


def _parameters(module: ModuleType) -> dict[str, inspect.Parameter]:
    # A solver that hands its other options on names the function that takes them.
    found = {
        parameter.name: parameter
        for taker in (getattr(module, "SHARED_LOOP", module.solve), module.solve)
        for parameter in inspect.signature(taker, eval_str=True).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.name != "seed"
    }
    for name in penalty_options() if getattr(module, "PENALTIES", False) else ():
        kind = inspect.Parameter.KEYWORD_ONLY
        found[name] = inspect.Parameter(name, kind, default=0.0, annotation=NonNegative)
    return found
