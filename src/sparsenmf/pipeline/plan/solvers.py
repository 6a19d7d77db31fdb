"""The solvers that a config lists, whether each is a Python file or a rule."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.pipeline.plan.settings import Settings, from_text
from sparsenmf.solvers import find_solver, solver_names

# These would share a folder or a rule's wildcard with the workflow's own files.
_RESERVED = {"pieces", "problems", "timings"}


class Listed(NamedTuple):
    name: str
    summary: str
    cost: str
    options: dict[str, Any]  # the solver's defaults, overridden by the config
    labelled: bool = False
    is_rule: bool = False

    @property
    def modules(self) -> list[str]:
        return [] if self.is_rule else [f"solvers.{self.name}"]


def rule_solver_names(folder: Path) -> list[str]:
    """The solvers that are rules: one ``<name>.smk`` each."""
    names = sorted(path.stem for path in folder.glob("[!._]*.smk"))
    for name in names:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name in {*solver_names(), *_RESERVED}:
            raise InputError(
                f"{folder / name}.smk needs another name: one that no solver has, in lower-case "
                "letters, digits and underscores."
            )
    return names


def selected_names(settings: Settings, rules: Collection[str]) -> dict[str, list[str]]:
    """Each paper's solvers, after `papers` and `solvers` have narrowed the run."""
    known = [*solver_names(), *rules]
    listed = {paper: settings[paper]["solvers"] for paper in settings["papers"]}
    narrowed = settings["solvers"] or []
    varied = (entry["setting"].split(".") for entry in settings["sensitivity"])
    mentioned = [
        *(name for names in listed.values() for name in names),
        *narrowed,
        *settings["options"],
        *settings["digits"]["extra"]["solvers"],
        *settings["piano"]["one_cell"],
        *settings["piano"]["timing"]["skip"],
        *(name for entry in settings["sensitivity"] for name in entry.get("solvers", [])),
        *(steps[1] for steps in varied if steps[0] == "options"),
    ]
    for name in mentioned:
        if name not in known:
            raise unknown_name("solver", name, known)
    for name in narrowed:
        if not any(name in names for names in listed.values()):
            places = " or ".join(f"{paper}.solvers" for paper in listed)
            raise InputError(f"The solver {name!r} is not in this run. Add it to {places}.")
    return {
        paper: [name for name in names if not narrowed or name in narrowed]
        for paper, names in listed.items()
    }


def configure(name: str, settings: Settings, rules: Collection[str]) -> Listed:
    """A solver with its checked options."""
    given = settings["options"].get(name, {})
    if name in rules:
        options = {key: from_text(value) for key, value in given.items()}
        return Listed(name, f"The rule in {name}.smk", "euclidean", options, is_rule=True)
    solver = find_solver(name)
    options = dict(solver.options)
    for key, value in given.items():
        default = solver.options.get(key)
        value = value if isinstance(default, str) else from_text(value)
        options[key] = float(value) if type(default) is float and type(value) is int else value
    solver.check_options(options)
    return Listed(name, solver.summary, solver.cost, options, solver.labelled)
