"""Compare a run's tables with the committed reference results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sparsenmf.report.paper import Paper
from sparsenmf.report.verdicts import TIME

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
    if reference is None or theirs is None:
        return Match("there are no reference results")
    if own.get("commit") and own == theirs and table.equals(reference):
        return Match(is_reference=True)
    if (other := reference["data"].iloc[0]) != paper.edition:
        return Match(f"this run uses the {paper.edition} edition and the reference the {other}")
    here, there = (paper.protocol(record["settings"]) for record in (own, theirs))
    if differing := [name for name in here if here[name] != there[name]]:
        return Match(f"this run has other settings for {', '.join(differing)}")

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


def changed_verdicts(
    claims: pd.DataFrame,
    comparisons: pd.DataFrame,
    reference: pd.DataFrame | None,
    matches: Mapping[str, Match],
) -> list[dict]:
    """Claims judged in both runs, under equal settings and not on time, whose verdicts differ."""
    if reference is None:
        return []
    both = claims.merge(reference, on=["number", "paper"], suffixes=("", "_reference"))
    alike = [name for name, one in matches.items() if not (one.obstacle or one.has_other_options)]
    comparable = both["paper"].isin(alike)
    judged = both["note"].isna() & both["note_reference"].isna()
    untimed = ~both["number"].isin(comparisons.loc[comparisons["unit"] == TIME, "number"])
    differs = both["verdict"] != both["verdict_reference"]
    return both[comparable & judged & untimed & differs].to_dict("records")
