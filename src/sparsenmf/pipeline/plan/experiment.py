"""One set of settings with its folder: the run itself, or a variant that changes one setting."""

import json
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from sparsenmf.errors import InputError
from sparsenmf.pipeline.plan.data import file_name
from sparsenmf.pipeline.plan.settings import Settings, validate
from sparsenmf.pipeline.plan.solvers import Listed, configure


class Cell(Protocol):
    """One solver at one setting: a chain of jobs, each reading the file before it."""

    @property
    def folder(self) -> str: ...

    def recipes(self, experiment: "Experiment") -> dict[str, Settings]:
        """What each stage's result depends on, in the order of the stages."""
        ...


@dataclass(frozen=True)
class Experiment:
    tree: str  # the folder of its jobs
    settings: Settings
    solvers: dict[str, Listed]
    names: dict[str, list[str]]  # each paper's solvers
    pieces: list[str]  # all that the run has
    name: str = ""
    base: "Experiment | None" = None
    limits: Settings = field(default_factory=dict)  # a variant's entry under `sensitivity`

    def tree_of(self, cell: Cell, stage: str) -> str:
        """A variant keeps its own file only from the first stage that it changes."""
        if self.base is None:
            return self.tree
        theirs = cell.recipes(self.base)
        for name, recipe in cell.recipes(self).items():
            if recipe != theirs[name]:
                return self.tree
            if name == stage:
                break
        return self.base.tree

    def file(self, cell: Cell, stage: str) -> str:
        return f"{self.tree_of(cell, stage)}/{cell.folder}/{stage}.npz"

    def named(self, labels: Settings, suffix: str = "") -> Settings:
        """A measurement's labels, with the variant's name if this is one."""
        return {**labels, "variant": self.name + suffix} if self.base else labels


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_spelt, value))
    return value if isinstance(value, str) else json.dumps(value)


def variant_name(entry: Settings, value: Any) -> str:
    return f"{entry['setting'].removeprefix('options.')}={_spelt(value)}"


def variants_of(base: Experiment, schemas: Path) -> list[Experiment]:
    """One experiment for each value under `sensitivity` that bears on this run."""
    rules = [name for name, solver in base.solvers.items() if solver.is_rule]
    variants: dict[str, Experiment] = {}
    for entry in base.settings["sensitivity"]:
        *sections, key = entry["setting"].split(".")
        varied = sections[1] if sections[0] == "options" else None
        if varied not in base.solvers if varied else not base.names.get(sections[0]):
            continue
        for value in entry["values"]:
            name = variant_name(entry, value)
            if name in variants:
                raise InputError(f"The sensitivity list tries {name} twice. Remove one.")
            config = section = deepcopy({**base.settings, "sensitivity": []})
            for step in sections:
                section = section.setdefault(step, {})
            section[key] = value
            try:
                settings = config if varied else validate(config, schemas)
                changed = {varied: configure(varied, settings, rules)} if varied else {}
            except InputError as error:
                raise InputError(f"In the sensitivity variant {name}: {error}") from error
            variants[name] = replace(
                base,
                tree=f"{base.tree}/variants/{file_name(name.replace('=', '-'))}",
                settings=settings,
                solvers={**base.solvers, **changed},
                name=name,
                base=base,
                limits=entry,
            )
    return list(variants.values())
