"""One file a penalty. ``name.py`` gives the options ``dictionary_name`` and ``activation_name``.

For a factor of shape rank x length, on any device, a file has ``value(factor)`` and
``bound(factor)``, both at strength 1. Scaling the factor by c scales the value by c ** ``DEGREE``.
The order of the samples must not matter, since solvers shuffle them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from sparsenmf.objectives.bound import Array, Bound

FACTORS = ("dictionary", "activation")
_STRONGEST = 1e30  # within float32


@dataclass(frozen=True)
class Penalty:
    """All that is set on one factor, each with its strength. It is false if there is nothing."""

    terms: tuple[tuple[ModuleType, float], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.terms)

    def value(self, factor: Array) -> float:
        return sum(strength * float(term.value(factor)) for term, strength in self.terms)

    def bound(self, factor: Array) -> Bound:
        total = Bound()
        for term, strength in self.terms:
            total = total.plus(term.bound(factor), min(strength, _STRONGEST))
        return total


def penalty_options() -> list[str]:
    """The options that set a penalty's strength. The dictionary's come first."""
    names = [file.name for file in iter_modules(__path__) if not file.name.startswith("_")]
    return [f"{factor}_{name}" for factor in FACTORS for name in names]


def _given(options: Mapping[str, Any]) -> list[tuple[str, int, ModuleType]]:
    """Each option that is set, with the place of its factor in FACTORS and its file."""
    given = (option.partition("_") for option in penalty_options() if options.get(option))
    return [
        (f"{factor}_{name}", FACTORS.index(factor), import_module(f"{__name__}.{name}"))
        for factor, _, name in given
    ]


def penalties_of(options: Mapping[str, Any]) -> tuple[Penalty, Penalty]:
    """What a solver's options set on the atoms, and on the activations."""
    given = _given(options)
    on_atoms, on_codes = (
        Penalty(tuple((term, float(options[name])) for name, side, term in given if side == factor))
        for factor in (0, 1)
    )
    return on_atoms, on_codes


def in_units(
    options: Mapping[str, Any], atom_unit: float, code_unit: float, cost_unit: float
) -> dict[str, Any]:
    """The options for a fit whose factors and cost are divided by these units."""
    return dict(options) | {
        name: options[name] * (atom_unit, code_unit)[side] ** term.DEGREE / cost_unit
        for name, side, term in _given(options)
    }
