"""Compare a run's tables with the committed reference results."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from sparsenmf.report.papers import KEYS, PAPER_EDITIONS, SCORES, describe_cell
from sparsenmf.report.verdicts import TIME

# Points. Rounding differs between machines and grows over the iterations; timings are not compared.
TOLERANCES = {"digits": 0.5, "piano": 1.0}


@dataclass(frozen=True)
class Match:
    paper: str
    obstacle: str = ""  # why the two cannot be compared
    compared: int = 0
    available: int = 0  # cells in the reference
    largest: float = 0.0
    outside: tuple[tuple, ...] = ()  # cell, this run, the reference

    @property
    def tolerance(self) -> float:
        return TOLERANCES[self.paper]


def match_cells(paper: str, table: pd.DataFrame, reference: pd.DataFrame | None) -> Match:
    edition = table["data"].iloc[0]
    if edition not in PAPER_EDITIONS:
        return Match(paper, f"this run uses {edition} data")
    if reference is None:
        return Match(paper, "there are no reference results")
    if (other := reference["data"].iloc[0]) != edition:
        return Match(paper, f"this run uses the {edition} edition and the reference the {other}")
    scores = [one.set_index(KEYS[paper])[SCORES[paper]] for one in (table, reference)]
    both = pd.concat(scores, axis="columns", keys=["run", "reference"], join="inner")
    if both.empty:
        return Match(paper, "the reference has none of this run's cells")
    gaps = (both["run"] - both["reference"]).abs().round(6).sort_values(ascending=False)
    outside = gaps.index[gaps > TOLERANCES[paper]]
    return Match(
        paper,
        compared=len(both),
        available=len(reference),
        largest=gaps.max(),
        outside=tuple((describe_cell(paper, key), *both.loc[key]) for key in outside),
    )


def changed_verdicts(
    claims: pd.DataFrame,
    comparisons: pd.DataFrame,
    reference: pd.DataFrame | None,
    matches: Mapping[str, Match],
) -> list[dict]:
    """Claims judged in both runs, on the same data and not on time, whose verdicts differ."""
    if reference is None:
        return []
    both = claims.merge(reference, on=["number", "paper"], suffixes=("", "_reference"))
    comparable = both["paper"].isin([name for name, one in matches.items() if not one.obstacle])
    judged = both["note"].isna() & both["note_reference"].isna()
    untimed = ~both["number"].isin(comparisons.loc[comparisons["unit"] == TIME, "number"])
    differs = both["verdict"] != both["verdict_reference"]
    return both[comparable & judged & untimed & differs].to_dict("records")
