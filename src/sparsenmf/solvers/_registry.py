"""Find a solver's file by name and read what it declares."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.solvers._options import check_option
from sparsenmf.solvers.loops.costs import COSTS


@dataclass(frozen=True)
class Solver:
    """What a solver's file declares. docs/adding-a-solver.md gives the contract."""

    name: str
    summary: str
    cost: str
    paper: str
    descends: bool
    labelled: bool  # its atoms are piano keys
    learns_atoms: bool  # else it needs a dictionary, and holds that fixed
    path: Path
    solve: Callable[..., Iterator[float | None]]
    encode: Callable[..., None] | None
    parameters: Mapping[str, inspect.Parameter]

    @property
    def options(self) -> dict[str, Any]:
        """Every option with its default."""
        return {name: parameter.default for name, parameter in self.parameters.items()}

    def check_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse unknown options and impossible values; return all options, defaults included."""
        checked = self.options
        for name, value in options.items():
            if name not in self.parameters:
                raise unknown_name(f"{self.name} option", name, self.parameters)
            checked[name] = check_option(self.name, self.parameters[name], value)
        return checked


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
    if not hasattr(module, "solve") or getattr(module, "COST", None) not in COSTS:
        raise InputError(
            f"{path} is not a solver: it needs a function solve(data, dictionary, activations) "
            f"and COST set to one of {', '.join(COSTS)}."
        )
    # A solver that hands its other options on names the function that takes them.
    takers = [getattr(module, "SHARED_LOOP", module.solve), module.solve]
    return Solver(
        name=name,
        summary=(inspect.getdoc(module) or name).splitlines()[0],
        cost=module.COST,
        paper=getattr(module, "PAPER", ""),
        descends=getattr(module, "DESCENDS", False),
        labelled=getattr(module, "LABELLED", False),
        learns_atoms=getattr(module, "LEARNS_ATOMS", True),
        path=path,
        solve=module.solve,
        encode=getattr(module, "encode", None),
        parameters={
            parameter.name: parameter
            for taker in takers
            for parameter in inspect.signature(taker, eval_str=True).parameters.values()
            if parameter.kind is parameter.KEYWORD_ONLY
        },
    )
