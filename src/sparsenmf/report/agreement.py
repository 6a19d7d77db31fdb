"""How far a run's cells lie from the published ones, and why."""

import numpy as np
import pandas as pd

from sparsenmf.report.papers import KEYS, SCORES, describe_cell

COLUMNS = ["paper", "cells", "mean_absolute_difference", "mean_difference", "rank_correlation"]


def compared(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a result table that have a published figure."""
    return table.dropna(subset="published_pct")


def summarise(paper: str, table: pd.DataFrame) -> dict[str, object]:
    """A difference is measured minus published; the correlation is Spearman's."""
    cells = compared(table)
    ranks = cells[[SCORES[paper], "published_pct"]].rank()
    has_order = len(cells) > 2 and (ranks.nunique() > 1).all()
    values = [
        paper,
        len(cells),
        cells["difference"].abs().mean(),
        cells["difference"].mean(),
        ranks.corr().iloc[0, 1] if has_order else np.nan,
    ]
    return dict(zip(COLUMNS, values, strict=True))


def agreement_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [summarise(paper, table) for paper, table in tables.items() if len(compared(table))]
    return pd.DataFrame(rows, columns=COLUMNS).round(3)


def _cause(paper: str, cell: pd.Series, causes: pd.DataFrame) -> tuple[str, str]:
    """The first listed cause that fits the cell and the sign of its difference. Blanks fit all."""
    facts = cell[KEYS[paper]].to_dict() | {
        "paper": paper,
        "measured_is": "higher" if cell["difference"] > 0 else "lower",
    }
    for cause in causes.to_dict("records"):
        if all(pd.isna(cause.get(name)) or cause[name] == fact for name, fact in facts.items()):
            return cause["status"], cause["cause"]
    return "unknown", "No cause has been identified."


def largest_differences(
    paper: str, table: pd.DataFrame, causes: pd.DataFrame, count: int = 8
) -> pd.DataFrame:
    cells = compared(table).sort_values("difference", key=abs, ascending=False, kind="stable")
    rows = [
        (
            describe_cell(paper, tuple(cell[KEYS[paper]])),
            *cell[[SCORES[paper], "published_pct", "difference"]],
            *_cause(paper, cell, causes),
        )
        for _, cell in cells.head(count).iterrows()
    ]
    columns = ["cell", "measured", "published", "difference", "status", "cause"]
    return pd.DataFrame(rows, columns=columns)
