"""Judge the paper's claims, by the run's own rules, on each corpus and on all together."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sparsenmf.experiments.piano.report import Report
from sparsenmf.files import write_tsv
from sparsenmf.pipeline.stamps import Output
from sparsenmf.report import names
from sparsenmf.report.claims import Judgement, claims_table, comparisons_table, judge_paper
from sparsenmf.report.estimates import Cells, mean_of_groups
from sparsenmf.report.paper import Frames
from sparsenmf.report.tables import read_tables, summarise
from sparsenmf.report.verdicts import INCONCLUSIVE, POOLED, units_needed

_NEEDS_ISOLATED_NOTES = {"20"}
_USES_NO_CORPUS = {"21a", "21b", "22"}  # synthetic data, and timings
_COLUMNS = ["comparison", "measured_effect", "low", "high", "unit", "needs", "pairs", "support"]


def pool(scores: dict[str, Cells], pieces: dict[str, list[str]]) -> Cells:
    """Each corpus keeps its own threshold and counts alike. Only cells that all have are pooled."""
    first, *others = scores.values()
    return Cells(
        {
            key: mean_of_groups({name: cells[key] for name, cells in scores.items()}, pieces)
            for key in first
            if all(key in cells for cells in others)
        }
    )


def _outlook(judged: Judgement) -> tuple[float | None, str]:
    """For an open claim: the pieces or seeds that would settle it soonest, and which way."""
    if judged.verdict != INCONCLUSIVE or judged.note:
        return None, ""
    verdict, units = min(units_needed(judged.rule).items(), key=lambda side: side[1])
    return units, verdict


def replication_tables(paper: Report, frames: Frames) -> list[pd.DataFrame]:
    """The verdicts, the comparisons behind them, and Table 1, each with a column `corpus`."""
    counts = dict(list(frames["replication_counts"].groupby("corpus", sort=False)))
    scores = {name: paper.scores(part) for name, part in counts.items()}
    scores[POOLED] = pool(scores, {name: sorted({*part["piece"]}) for name, part in counts.items()})
    evidence = paper.evidence(frames)
    judged = {
        name: judge_paper(paper, frames, replace(evidence, scores=cells))
        for name, cells in scores.items()
    }
    own, parts = next(iter(counts)), []
    for name, judgements in judged.items():
        remarks = []
        for place, number in enumerate(one.claim.number for one in judgements):
            remarks.append("Measured once, and not on each corpus." * (number in _USES_NO_CORPUS))
            if number in _NEEDS_ISOLATED_NOTES and name != own:
                remarks[-1] = f"Only {own} has isolated notes."
                if name == POOLED:
                    judgements[place] = judged[own][place]
        claims = claims_table(judgements)[["number", "verdict", "borderline", *_COLUMNS, "note"]]
        outlook = pd.DataFrame(map(_outlook, judgements), columns=["pairs_needed", "leans_to"])
        claims = claims.join(outlook).assign(remark=remarks)
        cells = summarise(scores[name], paper.keys, "pieces", ["f_pct", "low_pct", "high_pct"])
        tables = claims, comparisons_table(judgements), paper.in_order(cells).round(3)
        for table in tables:
            table.insert(int("number" in table), "corpus", name)
        parts.append(tables)
    return [pd.concat(tables) for tables in zip(*parts, strict=True)]


def judge(sources: list[Path], files: list[Output], papers: dict[str, Any], labels: dict) -> None:
    names.LABELS.update(labels)
    tables = replication_tables(Report("piano", papers["piano"]), read_tables(sources))
    for table, path in zip(tables, files, strict=True):
        write_tsv(table, path)
