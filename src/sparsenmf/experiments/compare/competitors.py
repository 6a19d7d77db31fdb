"""The solvers as a contest has them: their options and starts, and what they cannot take."""

from functools import cached_property
from math import prod
from typing import Any

from sparsenmf.errors import InputError
from sparsenmf.experiments.compare.catalog import Form
from sparsenmf.pipeline.peers import find_solver_or_peer
from sparsenmf.pipeline.run import Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.solvers import Solver

# These solvers' defaults are the digits paper's, and would make straw men of them on other data.
GENERAL_FORMS: dict[str, Settings] = {
    "scwa": {"warm": True},
    "gpsr_bb": {"max_step": 1e8, "normalize": False},
}
_COUNTS = ("iterations", "outer")  # the options that say when a solver stops
_ENDLESS = 1_000_000
_MOST_DENSE_CELLS = 10**8  # of a sparse matrix that a rule gets as a dense file


class Competitor:
    """One solver or preset. Its file is loaded on first use, so a broken one harms no other."""

    def __init__(self, name: str, run: Run, section: Settings) -> None:
        self.name, self._methods, self._section = name, run.methods, section
        self._preset: Settings = run.settings["presets"].get(name, {})
        self._own = {
            *self._preset,
            *(run.settings["options"].get(name, ()) if self._preset else ()),
        }
        self.is_rule = run.methods.solver_of[name] in run.methods.rules
        self.start: str = self._preset.get("start", section["start"])
        self.pays_for_start = self.start != section["start"]

    @property
    def _file(self) -> Solver:
        return find_solver_or_peer(self._methods.solver_of[self.name])

    @cached_property
    def fault(self) -> str | None:
        """Why its file does not load."""
        try:
            _ = self.is_rule or self._file
        except InputError as error:
            return str(error)
        return None

    @property
    def side(self) -> tuple[str, ...]:
        return self._methods.declared_by(self.name).side if self.is_rule else self._file.side

    @property
    def is_regularised(self) -> bool:
        if self.is_rule:
            return self._methods.declared_by(self.name).regularised
        return not self.fault and self._file.is_regularised

    @property
    def takes_weights(self) -> bool:
        return not self.is_rule and self._file.weighted

    @property
    def takes_sparse_files(self) -> bool:
        return self._methods.declared_by(self.name).sparse

    def _general(self, values: Settings) -> Settings:
        """The general form replaces only a default, and never what a preset or a grid sets."""
        method = self._methods.varied(self.name, values)
        options = dict(method.options)
        for key, value in GENERAL_FORMS.get(method.solver, {}).items():
            if key not in {*self._own, *values} and options[key] == self._file.options[key]:
                options[key] = value
        return options

    def options(self, budget: Settings, values: Settings) -> Settings:
        """The budget says when to stop. Only a preset or a grid can ask for fewer iterations."""
        own, most = self._general(values), budget.get("iterations", _ENDLESS)
        asked = {*self._preset, *values}
        if self.is_rule:
            options = own | {"cost": self._section["cost"]} | budget | values
            if "iterations" in budget and "iterations" in asked:
                options["iterations"] = min(own["iterations"], most)
            return options
        return own | {n: min(own[n], most) if n in asked else most for n in _COUNTS if n in own}

    def obstacle(self, form: Form) -> tuple[str, str] | None:
        """The status and the reason, if it gets no job on such data."""
        if self.fault:
            return "failed", self.fault
        reason = self._refusal(form)
        return ("cannot", reason) if reason else None

    def _refusal(self, form: Form) -> str | None:
        if lacking := [name for name in self.side if name not in form.side]:
            return f"It needs the array {lacking[0]}. Give that under the data set's `side`."
        if self.is_rule:
            cells = prod(form.shape)
            if form.is_sparse and not self.takes_sparse_files and cells > _MOST_DENSE_CELLS:
                return (
                    f"It gets its data dense, up to {_MOST_DENSE_CELLS:,} cells, and this sparse "
                    f"matrix has {cells:,}. A rule that reads .csc files can say sparse=True."
                )
            return None
        found, options = self._file, self._methods[self.name].options
        if found.labelled:
            return "Its atoms are piano keys."
        if form.has_zeros and found.cost_under(options) == "itakura_saito":
            return "The data has zeros, whose Itakura-Saito cost is infinite."
        return found.refusal(form.shape, options, sparse=form.is_sparse)

    def about(self) -> Settings:
        """For the summaries."""
        label = self._preset.get("label", self.name) if self._preset else None
        about: dict[str, Any] = {"label": label, "summary": "", "options": {}, "cost": ""}
        about |= {"start": self.start, "is_regularised": self.is_regularised, "general": {}}
        if self.fault:
            return about
        method, options = self._methods[self.name], self._general({})
        cost = "" if self.is_rule else self._file.cost_under(options)
        idle = {*self._section["tune"].get(self.name, ()), *self.side}
        idle |= {count for count in _COUNTS if count not in self._preset}
        shown = {key: value for key, value in options.items() if key not in idle}
        return about | {
            "summary": method.summary,
            "options": shown,
            "cost": cost if isinstance(cost, str) else f"beta {cost:g}",
            "general": {key: value for key, value in shown.items() if value != method.options[key]},
        }
