"""The cells of the digits experiment."""

from typing import NamedTuple

from sparsenmf.errors import InputError
from sparsenmf.pipeline.plan.data import Images
from sparsenmf.pipeline.plan.experiment import Experiment
from sparsenmf.pipeline.plan.settings import Settings

_SET_BY_CELLS = ("inner", "outer", "constraint")
_UNUSED_UNDER = {"dictionary_sparseness": (0,), "activation_sparseness": (0, 2), "normalize": ()}


class DigitsCell(NamedTuple):
    solver: str
    constraint: int
    inner: int
    outer: int
    per_digit: int

    @property
    def setting(self) -> str:
        return f"i{self.inner}-o{self.outer}-j{self.per_digit}"

    @property
    def folder(self) -> str:
        return f"digits/{self.solver}/c{self.constraint}-{self.setting}"

    def options(self, experiment: Experiment) -> Settings:
        """The solver's options in this cell, without those that its constraint leaves unused."""
        solver = experiment.solvers[self.solver]
        given = experiment.settings["options"].get(self.solver, {})
        options = dict(solver.options)
        steps = {"inner": self.inner, "outer": self.outer}
        if solver.is_rule:
            options |= {**steps, "iterations": self.inner * self.outer}
        elif steps.keys() <= options.keys():
            options |= steps
        elif "iterations" in options:
            options["iterations"] = self.inner * self.outer
        if "constraint" in options:
            options["constraint"] = self.constraint
            for name, constraints in _UNUSED_UNDER.items():
                if self.constraint in constraints:
                    options.pop(name, None)
                elif name not in given and (name in options or solver.is_rule):
                    options[name] = experiment.settings["digits"][name]
        return options

    def recipes(self, experiment: Experiment) -> dict[str, Settings]:
        return {"factors": self.options(experiment), "errors": {}}


def run_count(experiment: Experiment) -> int:
    runs = experiment.settings["digits"]["runs"]
    return min(runs, experiment.limits.get("runs", runs))


def grid(experiment: Experiment, name: str) -> list[DigitsCell]:
    """The cells of `table`, `figures` or `extra`. Constraints need a solver that has them."""
    section = experiment.settings["digits"][name]
    return [
        DigitsCell(solver, constraint, **setting)
        for solver in experiment.names.get("digits", [])
        if solver in section.get("solvers", [solver])
        and solver in experiment.limits.get("solvers", [solver])
        for constraint in section["constraints"]
        if constraint == 0 or "constraint" in experiment.solvers[solver].options
        for setting in section["settings"]
    ]


def cells(experiment: Experiment) -> list[DigitsCell]:
    """Every cell once. For a variant, only those that it changes."""
    listed = [cell for name in ("table", "figures", "extra") for cell in grid(experiment, name)]
    return [
        cell
        for cell in dict.fromkeys(listed)
        if experiment.tree_of(cell, "errors") == experiment.tree
    ]


def check(experiment: Experiment, images: Images) -> None:
    digits = experiment.settings["digits"]
    for name in experiment.names["digits"]:
        solver, given = experiment.solvers[name], experiment.settings["options"].get(name, {})
        if solver.labelled:
            raise InputError(f"{name} learns piano notes only. Take it out of digits.solvers.")
        overridden = [option for option in _SET_BY_CELLS if option in given]
        if overridden and not solver.is_rule and name not in experiment.names.get("piano", []):
            raise InputError(
                f"options.{name}.{overridden[0]} would have no effect. Set it under digits.table, "
                "digits.figures or digits.extra."
            )
    samples = images.classes * digits["train"]
    limit = min(samples, images.features or samples)
    for cell in cells(experiment):
        if (rank := cell.per_digit * images.classes) > limit:
            what = "training images" if limit == samples else "pixels of an image"
            raise InputError(
                f"per_digit {cell.per_digit} makes the rank {rank}, more than the {limit} {what}. "
                f"Use at most {limit // images.classes} in the digits settings."
            )


def timed(experiment: Experiment) -> dict[tuple[str, str], list[DigitsCell]]:
    """The figure cells of each timing job, by solver and setting."""
    groups: dict[tuple[str, str], list[DigitsCell]] = {}
    if experiment.settings["digits"]["timing"]["repeats"]:
        for cell in grid(experiment, "figures"):
            groups.setdefault((cell.solver, cell.setting), []).append(cell)
    return groups


def rows(experiments: list[Experiment]) -> list[tuple[str, Settings]]:
    """Each errors file with its labels. A variant with fewer runs brings its own baseline."""
    found = []
    for each in experiments:
        for cell in cells(each):
            labels = {**cell._asdict(), "runs": run_count(each)}
            found.append((each.file(cell, "errors"), each.named(labels)))
            if each.base and run_count(each) < run_count(each.base):
                found.append((each.base.file(cell, "errors"), each.named(labels, ":baseline")))
    return found
