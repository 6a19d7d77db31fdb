"""One set of settings with its folder: the run itself, or a variant that changes one setting."""

import json
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import quote

from sparsenmf.errors import InputError
from sparsenmf.pipeline.methods import Methods
from sparsenmf.pipeline.settings import Settings


class Cell(Protocol):
    """One entry of a table: a chain of jobs, each reading the file before it."""

    @property
    def solver(self) -> str: ...

    @property
    def folder(self) -> str: ...

    def stages(self, setup: "Setup") -> dict[str, Settings]:
        """The settings that each stage uses, and no others, in the order of the stages."""
        ...


@dataclass(frozen=True)
class Setup:
    tree: str  # the folder of its jobs
    settings: Settings
    methods: Methods
    name: str = ""
    base: "Setup | None" = None
    limits: Settings = field(default_factory=dict)  # a variant's entry under `sensitivity`

    def tree_of(self, cell: Cell, stage: str) -> str:
        """A variant keeps its own file only from the first stage that it changes."""
        if self.base is None:
            return self.tree
        theirs = cell.stages(self.base)
        for name, settings in cell.stages(self).items():
            if settings != theirs[name]:
                return self.tree
            if name == stage:
                break
        return self.base.tree

    def file(self, cell: Cell, stage: str) -> str:
        return f"{self.tree_of(cell, stage)}/{cell.folder}/{stage}.npz"

    def allows(self, limit: str, value: object) -> bool:
        return value in self.limits.get(limit, [value])

    def named(self, labels: Settings, suffix: str = "") -> Settings:
        """A measurement's labels, with the variant's name if this is one."""
        return {**labels, "variant": self.name + suffix} if self.base else labels


def file_name(text: str) -> str:
    """A name with whatever a path or wildcard could trip on escaped; unquote undoes it."""
    return re.sub(r"[^\w.-]", lambda found: quote(found[0], safe="").replace("~", "%7E"), text)


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_spelt, value))
    return value if isinstance(value, str) else json.dumps(value)


def variant_name(entry: Settings, value: Any) -> str:
    return f"{entry['setting'].removeprefix('options.')}={_spelt(value)}"


def with_setting(settings: Settings, setting: str, value: Any) -> Settings:
    """A copy of the settings in which one, named as in `digits.runs`, has this value."""
    *sections, key = setting.split(".")
    changed = section = deepcopy(settings)
    for step in sections:
        section = section.setdefault(step, {})
    section[key] = value
    return changed


def variant(base: Setup, entry: Settings, value: Any, validate: Callable[..., Settings]) -> Setup:
    """The setup for one value of an entry under `sensitivity`."""
    name, (*sections, key) = variant_name(entry, value), entry["setting"].split(".")
    settings = with_setting({**base.settings, "sensitivity": []}, entry["setting"], value)
    try:
        if sections[0] == "options":
            # One row changes, and presets of the same solver stay as they are.
            methods = Methods(base.settings, base.methods.rules)
            methods[sections[1]] = base.methods.varied(sections[1], {key: value})
        else:
            settings, methods = validate(settings), base.methods
    except InputError as error:
        raise InputError(f"In the sensitivity variant {name}: {error}") from error
    tree = f"{base.tree}/variants/{file_name(name.replace('=', '-'))}"
    return Setup(tree, settings, methods, name, base, entry)
