"""One entry of the digits table, and the settings that its jobs use."""

from typing import NamedTuple

from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup

SETTING = r"i(\d+)-o(\d+)-j([\d.]+)"
CELL = rf"c([0-3])-{SETTING}"
_UNUSED_UNDER = {"dictionary_sparseness": (0,), "activation_sparseness": (0, 2), "normalize": ()}


def problem_settings(setup: Setup) -> Settings:
    """What shapes the start that every solver gets."""
    return {"start_offset": setup.settings["digits"]["start_offset"]}


class Cell(NamedTuple):
    solver: str
    constraint: int
    inner: int
    outer: int
    per_digit: float  # a fraction where a rank of `beyond` is no multiple of the classes

    @property
    def setting(self) -> str:
        return f"i{self.inner}-o{self.outer}-j{self.per_digit:g}"

    @property
    def folder(self) -> str:
        return f"digits/{self.solver}/c{self.constraint}-{self.setting}"

    def steps(self, setup: Setup) -> Settings:
        """The options that the cell itself sets, of those that its solver has."""
        inner = 1 if self.solver in setup.settings["digits"]["one_step"] else self.inner
        method, steps = setup.methods[self.solver], {"inner": inner, "outer": self.outer}
        total = {"iterations": inner * self.outer}
        if method.is_rule:
            steps |= total
        elif not steps.keys() <= method.options.keys():
            steps = total if "iterations" in method.options else {}
        return steps | ({"constraint": self.constraint} if "constraint" in method.options else {})

    def stages(self, setup: Setup) -> dict[str, Settings]:
        method, section = setup.methods[self.solver], setup.settings["digits"]
        options = method.options | self.steps(setup)
        for name, constraints in _UNUSED_UNDER.items() if "constraint" in options else ():
            if self.constraint in constraints:
                options.pop(name, None)
            elif name not in method.given and (name in options or method.is_rule):
                options[name] = section[name]
        return {
            "problem": problem_settings(setup),
            "factors": options,
            "errors": {"normalize": section["normalize"]},
        }
