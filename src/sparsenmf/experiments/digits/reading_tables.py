"""Set each reading of the digits paper beside its table, one half at a time."""

from pathlib import Path
from typing import Any

import pandas as pd

from sparsenmf.experiments.digits.halves import HALF_OF
from sparsenmf.experiments.digits.report import Report
from sparsenmf.files import write_tsv
from sparsenmf.pipeline.stamps import Output
from sparsenmf.report import agreement
from sparsenmf.report.claims import claims_table, judge_paper
from sparsenmf.report.paper import Frames
from sparsenmf.report.tables import read_table, read_tables

_PROTOCOL = """\
Digits: a reading fitted to the published table

A reading is a whole set of choices where the paper is silent. The reading closest, in \
config/closest.yaml, was searched for to resemble the paper's Table 1. So its cells and verdicts \
are no independent test of the paper. It differs from the reading default in {choices}.

The search scored only the half chosen_on, and the reading was fixed before the half held_out was \
scored. Each half has two columns at either rank for every solver and constraint. The hints that \
the search began from, a nearly flat start and a higher sparseness target, came from looking at \
all the cells. So held_out is not wholly unseen.

Each cell is the mean error of {runs} runs. mean_distance is the mean absolute difference from the \
published cells in points, mean_difference is ours less theirs, and rank_correlation is \
Spearman's. The readings are not timed, so claims about time get no verdict under them.
"""


def compare_readings(
    runs: Path,
    published: list[Path],
    halves: Output,
    cells: Output,
    claims: Output,
    protocol: Output,
    scope: dict[str, Any],
    fitted: dict[str, bool],
    choices: dict[str, Any],
) -> None:
    """``fitted`` says so of each reading, the default first. ``choices`` are those of the last."""
    paper, stated, measured = Report("digits", scope), read_tables(published), read_table(runs)
    frames = {
        reading: stated | {paper.measured: measured[measured["variant"] == reading]}
        for reading in fitted
    }
    table = _stacked({name: _cells(paper, each) for name, each in frames.items()}, fitted)
    verdicts = {name: _verdicts(paper, each) for name, each in frames.items()}
    default = verdicts.pop(next(iter(fitted)))["verdict"]
    beside = {name: each.assign(default_verdict=default) for name, each in verdicts.items()}

    write_tsv(table, cells)
    write_tsv(_halves(paper, table), halves)
    write_tsv(_stacked(beside, fitted), claims)
    listed = ", ".join(f"{name} = {_spelt(value)}" for name, value in choices.items())
    text = _PROTOCOL.format(choices=listed or "nothing", runs=table["runs"].iloc[0])
    protocol.write_text(text, encoding="utf-8")


def _cells(paper: Report, frames: Frames) -> pd.DataFrame:
    """The cells that the paper's table has too, each with its half."""
    table = paper.beside_published(paper.tables(frames)[paper.name], frames[paper.name])
    table = agreement.compared(table).drop(columns="data")
    keys = table[paper.keys].itertuples(index=False, name=None)
    table.insert(0, "half", [HALF_OF[key] for key in keys])
    return table


def _verdicts(paper: Report, frames: Frames) -> pd.DataFrame:
    table = claims_table(judge_paper(paper, frames))
    return table[~table["timed"]]


def _stacked(tables: dict[str, pd.DataFrame], fitted: dict[str, bool]) -> pd.DataFrame:
    table = pd.concat(tables, names=["reading"]).reset_index(level="reading")
    return table.assign(fitted=table["reading"].map(fitted))


def _halves(paper: Report, table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"reading": reading, "half": half, **agreement.summarise(paper, cells), "fitted": is_fitted}
        for (reading, is_fitted), both in table.groupby(["reading", "fitted"], sort=False)
        for half, cells in both.groupby("half")
    ]
    names = {"mean_absolute_difference": "mean_distance"}
    return pd.DataFrame(rows).drop(columns="paper").rename(columns=names).round(3)


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(value)}]"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
