"""How far a run's cells lie from the published ones, and why."""

import numpy as np
import pandas as pd

from sparsenmf.report.paper import Frames, Paper

COLUMNS = ["paper", "cells", "mean_absolute_difference", "mean_difference", "rank_correlation"]


def compared(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a result table that have a published figure."""
    return table.dropna(subset="published_pct")


def summarise(paper: Paper, table: pd.DataFrame) -> dict[str, object]:
    """A difference is measured minus published; the correlation is Spearman's."""
    cells = compared(table)
    ranks = cells[[paper.score, "published_pct"]].rank()
    has_order = len(cells) > 2 and (ranks.nunique() > 1).all()
    values = [
        paper.name,
        len(cells),
        cells["difference"].abs().mean(),
        cells["difference"].mean(),
        ranks.corr().iloc[0, 1] if has_order else np.nan,
    ]
    return dict(zip(COLUMNS, values, strict=True))


def agreement_table(papers: list[Paper], tables: Frames) -> pd.DataFrame:
    rows = [summarise(one, tables[one.name]) for one in papers if len(compared(tables[one.name]))]
    return pd.DataFrame(rows, columns=COLUMNS).round(3)


def _cause(paper: Paper, cell: pd.Series, causes: pd.DataFrame) -> tuple[str, str]:
    """The first listed cause that fits the cell and the sign of its difference. Blanks fit all."""
    facts = cell[paper.keys].to_dict() | {
        "paper": paper.name,
        "measured_is": "higher" if cell["difference"] > 0 else "lower",
    }
    for cause in causes.to_dict("records"):
        if all(pd.isna(cause.get(name)) or cause[name] == fact for name, fact in facts.items()):
            return cause["status"], cause["cause"]
    return "unknown", "No cause has been identified."


def largest_differences(
    paper: Paper, table: pd.DataFrame, causes: pd.DataFrame, count: int = 8
) -> pd.DataFrame:
    cells = compared(table).sort_values("difference", key=abs, ascending=False, kind="stable")
    rows = [
        (
            paper.describe(tuple(cell[paper.keys])),
            *cell[[paper.score, "published_pct", "difference"]],
            *_cause(paper, cell, causes),
        )
        for _, cell in cells.head(count).iterrows()
    ]
    columns = ["cell", "measured", "published", "difference", "status", "cause"]
    return pd.DataFrame(rows, columns=columns)
