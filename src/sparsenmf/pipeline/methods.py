"""The rows of a table: each a solver with its options, under the solver's name or a preset's."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.pipeline.peers import find_solver_or_peer, peer_names
from sparsenmf.pipeline.settings import Settings, from_text
from sparsenmf.solvers import solver_names

# These would share a folder with the workflow's own files.
_RESERVED = {"pieces", "problems", "timings"}
_NO_OPTIONS = ("solver", "label", "start")  # keys of a preset


class Method(NamedTuple):
    name: str
    solver: str
    summary: str
    cost: str
    options: dict[str, Any]  # the solver's defaults, overridden by the config
    given: dict[str, Any]  # those that the config sets
    labelled: bool = False
    is_rule: bool = False
    on_gpu: bool = False  # where its fits run; it is timed on the CPU either way


class Declared(NamedTuple):
    """What a solver's rule says of itself, in its call of ``answer_files``."""

    trace: bool = False
    sparse: bool = False
    regularised: bool = False
    side: tuple[str, ...] = ()


def rule_solver_names(folder: Path) -> list[str]:
    """The solvers that are rules: one ``<name>.smk`` each."""
    names = sorted(path.stem for path in folder.glob("[!._]*.smk"))
    for name in names:
        _check_name(name, f"{folder / name}.smk", solver_names())
    return names


def _check_name(name: str, what: str, taken: Iterable[str]) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)) or name in {*taken, *_RESERVED}:
        raise InputError(
            f"{what} needs another name: one that no solver has, in lower-case letters, digits "
            "and underscores."
        )


class Methods(dict[str, Method]):
    """Methods by name. A solver's file is loaded on first use, so a broken one harms no other."""

    def __init__(self, settings: Settings, rules: list[str]) -> None:
        self._settings, self.rules = settings, rules
        self.declared: dict[str, Declared] = {}  # filled as Snakemake reads the rules
        self.peers = [name for name in peer_names() if name not in rules]
        self.solver_of = {name: name for name in (*solver_names(), *self.peers, *rules)}
        solvers = list(self.solver_of)
        for name, preset in settings["presets"].items():
            _check_name(name, f"The preset {name!r}", solvers)
            if preset["solver"] not in solvers:
                raise InputError(
                    f"In presets.{name}: {unknown_name('solver', preset['solver'], solvers)}"
                )
            self.solver_of[name] = preset["solver"]

    def check_names(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.solver_of:
                raise unknown_name("solver", name, self.solver_of)

    def names(self, rules: bool) -> list[str]:
        """The names of the methods that are rules, or else of those that are files."""
        return [name for name, solver in self.solver_of.items() if (solver in self.rules) == rules]

    def declared_by(self, name: str) -> Declared:
        return self.declared.get(self.solver_of.get(name, name), Declared())

    def varied(self, name: str, options: Settings) -> Method:
        """The method with these options over its own."""
        configured = self._settings["options"]
        changed = configured | {name: configured.get(name, {}) | options}
        return Methods(self._settings | {"options": changed}, self.rules)[name]

    def __missing__(self, name: str) -> Method:
        self.check_names([name])
        solver, configured = self.solver_of[name], self._settings["options"]
        preset = self._settings["presets"].get(name, {})
        given = {key: value for key, value in preset.items() if key not in _NO_OPTIONS}
        given = configured.get(solver, {}) | given | configured.get(name, {})
        if solver in self.rules:
            options = {key: from_text(value) for key, value in given.items()}
            summary = f"The rule in {solver}.smk"
            method = Method(name, solver, summary, "euclidean", options, given, is_rule=True)
        else:
            found = find_solver_or_peer(solver)
            options = dict(found.options)
            for key, value in given.items():
                default = found.options.get(key)
                value = value if isinstance(default, str) else from_text(value)
                is_whole = type(default) is float and type(value) is int
                options[key] = float(value) if is_whole else value
            try:
                found.check_options(options)
            except InputError as error:
                place = f"In presets.{name} or options.{solver}: " if preset else ""
                raise InputError(f"{place}{error}") from error
            method = Method(name, solver, found.summary, found.cost, options, given, found.labelled)
            if self._settings["device"] == "cuda":
                method = method._replace(on_gpu=found.runs_on("cuda"))
        return self.setdefault(name, method)
