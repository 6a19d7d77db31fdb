"""Find a solver's file by name and read what it declares."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.solvers._costs import COSTS
from sparsenmf.solvers._options import check_option


@dataclass(frozen=True)
class Solver:
    """What a solver's file declares. docs/adding-a-solver.md gives the contract."""

    name: str
    summary: str
    cost: str
    paper: str
    descends: bool
    labelled: bool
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


def solver_names() -> list[str]:
    """The names of all solver files, in order."""
    stems = (path.stem for path in Path(__file__).parent.glob("*.py"))
    return sorted(stem for stem in stems if stem.isidentifier() and not stem.startswith("_"))


def find_solver(name: str) -> Solver:
    """Load the solver in the file of this name."""
    if name not in solver_names():
        raise unknown_name("solver", name, solver_names())
    return _load(name)


@cache
def _load(name: str) -> Solver:
    module = import_module(f"{__package__}.{name}")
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
