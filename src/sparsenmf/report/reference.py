"""Compare a run's tables with the committed reference results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sparsenmf.report.paper import Paper
from sparsenmf.report.templating import rows_of

Record = Mapping[str, Any]  # a run.json


@dataclass(frozen=True)
class Match:
    obstacle: str = ""  # why the two cannot be compared
    is_reference: bool = False
    compared: int = 0
    available: int = 0  # cells in the reference
    largest: float = 0.0
    outside: tuple[tuple, ...] = ()  # cell, this run, the reference
    has_other_options: bool = False  # so some of this run's solvers are left out


@dataclass(frozen=True)
class VerdictMatch:
    """Each list has rows of the run's claims table, with the reference's verdict as `theirs`."""

    obstacle: str = ""  # why the verdicts cannot be compared, though the cells can
    compared: list[dict] = field(default_factory=list)
    timed: list[dict] = field(default_factory=list)  # these depend on the machine
    unknown: list[dict] = field(default_factory=list)  # the reference has no verdict on these


def _other_settings(protocol: Callable[[Any], dict], own: Record, theirs: Record) -> str:
    here, there = (protocol(record["settings"]) for record in (own, theirs))
    differing = [name for name in here if here[name] != there[name]]
    return f"this run has other settings for {', '.join(differing)}" if differing else ""


def match_cells(
    paper: Paper,
    tables: tuple[pd.DataFrame, pd.DataFrame | None],
    own: Record,
    theirs: Record | None,
) -> Match:
    """``tables`` has this run's and the reference's. Only cells of equal settings are compared."""
    table, reference = tables
    if departure := paper.scope["departure"]:
        return Match(departure)
    if paper.fitted:
        return Match("this run's settings were fitted to the published table")
    if reference is None or theirs is None:
        return Match("there are no reference results")
    if own.get("commit") and own == theirs and table.equals(reference):
        return Match(is_reference=True)
    if (other := reference["data"].iloc[0]) != paper.edition:
        return Match(f"this run uses the {paper.edition} edition and the reference the {other}")
    if differing := _other_settings(paper.protocol, own, theirs):
        return Match(differing)

    def has_same_options(solver: str) -> bool:
        known = theirs["solvers"].get(solver, {}).get("options", {})
        options = own["solvers"][solver]["options"]
        return all(options.get(name) == value for name, value in known.items())

    alike = table["solver"].map(has_same_options)
    scores = [one.set_index(paper.keys)[paper.score] for one in (table[alike], reference)]
    both = pd.concat(scores, axis="columns", keys=["run", "reference"], join="inner")
    if both.empty:
        return Match("the reference has none of this run's cells with the same options")
    gaps = (both["run"] - both["reference"]).abs().round(6).sort_values(ascending=False)
    outside = gaps.index[gaps > paper.tolerance]
    return Match(
        compared=len(both),
        available=len(reference),
        largest=gaps.max(),
        outside=tuple((paper.describe(key), *both.loc[key]) for key in outside),
        has_other_options=not alike.all(),
    )


def match_verdicts(
    paper: Paper,
    cells: Match,
    tables: tuple[pd.DataFrame, pd.DataFrame | None],
    own: Record,
    theirs: Record | None,
) -> VerdictMatch:
    """``tables`` has this run's claims and the reference's, which an older release may have made.

    A verdict counts as borderline if it is so in either run.
    """
    if cells.obstacle or cells.is_reference or theirs is None:
        return VerdictMatch()
    if cells.has_other_options:
        return VerdictMatch("some solvers have other options")
    if differing := _other_settings(paper.claim_protocol, own, theirs):
        return VerdictMatch(differing)
    here, there = (
        {
            row["number"]: row
            for row in rows_of(one)
            if row["paper"] == paper.name and not row["note"]
        }
        for one in tables
    )
    found = VerdictMatch()
    for number, row in here.items():
        if (other := there.get(number)) is None:
            found.unknown.append(row)
        else:
            is_borderline = row["borderline"] or other.get("borderline", False)
            both = row | {"theirs": other["verdict"], "borderline": is_borderline}
            (found.timed if row["timed"] else found.compared).append(both)
    return found
