"""A claim combines comparisons, and its verdict follows from their intervals."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsenmf.report.estimates import Cells, Estimate, interval, unit_count

HOLDS, INCONCLUSIVE, FAILS = VERDICTS = ("holds", "inconclusive", "fails")
POOLED = "pooled"  # in place of a corpus: all of them together

# What "alike", "matches" and "little" mean.
ERROR_MARGIN = 1.0  # points
F_MARGIN = 2.5  # points
TIME_MARGIN = 10.0  # percent

FEWEST_UNITS = 3  # two units that happen to agree would give an interval of no width
TIME = "% of time"


@dataclass(frozen=True)
class Evidence:
    """All that a claim may look at: a run's measurements, or a paper's table."""

    scope: Mapping[str, Any]
    scores: Cells
    others: Mapping[str, Cells] = field(default_factory=dict)
    published: bool = False

    def __getitem__(self, name: str) -> Cells:
        return self.others.get(name, Cells())


@dataclass(frozen=True)
class Comparison:
    """An effect, and the range in which a claim needs it to lie.

    The estimate of a time effect is the logarithm of a ratio, which is shown as a percentage.
    """

    label: str
    estimate: Estimate
    unit: str
    least: float = -np.inf
    most: float = np.inf
    ties_count: bool = True
    exact: bool = False  # a published figure, taken at face value
    published: float = np.nan
    is_condition: bool = False  # qualifies the claim's effect, so it is the last to be shown
    slack: float = 0.0  # how far another machine's rounding could move the effect: borderline.py

    @cached_property
    def figures(self) -> tuple[float, float, float]:
        """The effect and the ends of its interval."""
        value = self.estimate[0]
        figures = np.array([value, *((value, value) if self.exact else interval(self.estimate))])
        # Rounding keeps a difference of exactly 2.5 from missing its margin by a float's last bit.
        effect, low, high = np.round(100 * np.expm1(figures) if self.unit == TIME else figures, 9)
        return effect, low, high

    @property
    def missing(self) -> bool:
        return not np.isfinite(self.estimate).all()

    @property
    def too_few_units(self) -> bool:
        return not self.exact and unit_count(self.estimate) < FEWEST_UNITS

    @property
    def verdict(self) -> str:
        if self.missing or self.too_few_units:
            return INCONCLUSIVE
        _, low, high = self.figures
        below = np.less_equal if self.ties_count else np.less
        if below(self.least, low) and below(high, self.most):
            return HOLDS
        return INCONCLUSIVE if below(self.least, high) and below(low, self.most) else FAILS

    @property
    def needs(self) -> str:
        if np.isfinite(self.least) and np.isfinite(self.most):
            if self.least == -self.most:
                return f"within ±{self.most:g}"
            return f"{self.least:g} to {self.most:g}"
        if np.isfinite(self.least):
            return f"{'at least' if self.ties_count else 'above'} {self.least:g}"
        return f"{'at most' if self.ties_count else 'below'} {self.most:g}"

    @property
    def decider(self) -> "Comparison":
        return self

    def comparisons(self) -> Iterator["Comparison"]:
        yield self

    def map(self, change: Callable[["Comparison"], "Comparison"]) -> "Comparison":
        return change(self)

    def without_missing(self) -> "Comparison | None":
        return None if self.missing else self


@dataclass(frozen=True)
class AtLeast:
    """Holds when ``count`` of its parts hold, and fails when fewer than that still could."""

    count: int
    parts: list["Rule"]

    @property
    def verdict(self) -> str:
        return sorted((part.verdict for part in self.parts), key=VERDICTS.index)[self.count - 1]

    @property
    def decider(self) -> Comparison:
        """The comparison to show: the one that settles the verdict.

        Where that has no published effect, the nearest with the same verdict that has one.
        """

        def standing(comparison: Comparison) -> tuple[int, float]:
            effect = comparison.figures[0]
            room = min(effect - comparison.least, comparison.most - effect)
            return VERDICTS.index(comparison.verdict), -np.nan_to_num(room, nan=np.inf)

        ranked = sorted((part.decider for part in self.parts), key=standing)
        verdict = self.verdict
        alike = [(place, one) for place, one in enumerate(ranked) if one.verdict == verdict]

        def preference(pair: tuple[int, Comparison]) -> tuple[bool, bool, int]:
            place, one = pair
            return one.is_condition, bool(np.isnan(one.published)), abs(place + 1 - self.count)

        return min(alike, key=preference)[1]

    def comparisons(self) -> Iterator[Comparison]:
        for part in self.parts:
            yield from part.comparisons()

    def map(self, change: Callable[[Comparison], Comparison]) -> "AtLeast":
        return replace(self, parts=[part.map(change) for part in self.parts])

    def without_missing(self) -> "AtLeast | None":
        """The rule on the cells at hand. A rule that counts its parts needs them all."""
        kept = [rule for part in self.parts if (rule := part.without_missing())]
        if len(kept) == len(self.parts):
            return replace(self, parts=kept)
        return every(kept) if kept and self.count == len(self.parts) else None


Rule = Comparison | AtLeast


def units_needed(rule: Rule) -> dict[str, float]:
    """The units at which the rule would hold, and fail, if every effect stayed as measured.

    An interval narrows as the root of their number. It is infinite for a verdict out of reach.
    """
    if isinstance(rule, AtLeast):
        parts = list(map(units_needed, rule.parts))
        places = {HOLDS: rule.count - 1, FAILS: len(parts) - rule.count}
        return {side: sorted(part[side] for part in parts)[at] for side, at in places.items()}
    effect, low, high = rule.figures
    room = min(effect - rule.least, rule.most - effect)
    units = np.ceil(unit_count(rule.estimate) * ((high - low) / 2 / room) ** 2) if room else np.inf
    return {HOLDS: units if room > 0 else np.inf, FAILS: units if room < 0 else np.inf}


@dataclass(frozen=True)
class Claim:
    number: str  # the parts of a compound claim share its digits, as 16a and 16b do
    text: str
    test: str  # the rule in words
    rule: Callable[[Evidence], Rule]
    tested_on: str = "data"  # or whatever else the scope can withhold a verdict on
    remark_on_table: Callable[[Evidence], str] | None = None  # what else the paper's table shows


def every(parts: Iterable[Rule]) -> AtLeast:
    parts = list(parts)
    return AtLeast(len(parts), parts)


def positive(label: str, estimate: Estimate, unit: str) -> Comparison:
    return Comparison(label, estimate, unit, least=0, ties_count=False)


def time_ratio(time: Estimate, baseline: Estimate) -> Estimate:
    with np.errstate(divide="ignore", invalid="ignore"):  # a time of zero counts as missing
        return np.log(time / baseline)
