"""Fill the templates of the contest's page and of the lines that a run ends with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sparsenmf.experiments.compare.catalog import spelt
from sparsenmf.experiments.compare.contest import RAN, Contest, Problem
from sparsenmf.experiments.compare.pace import JITTER
from sparsenmf.experiments.compare.sheets import Sheets
from sparsenmf.experiments.compare.standings import FEWEST_SETS
from sparsenmf.experiments.compare.tables import all_metrics, deciding
from sparsenmf.experiments.compare.verdict import verdicts
from sparsenmf.report.contrasts import answer
from sparsenmf.report.names import label
from sparsenmf.report.templating import environment_for, rows_of


def _remarks(contest: Contest) -> list[dict[str, Any]]:
    """Each distinct one once, with the problems that it concerns. Missing results come first."""
    places: dict[tuple[str, str, str], list[str]] = {}
    for solver in contest.solvers:
        for problem, results in contest.results.items():
            if text := contest.remark(problem, results[solver]):
                key = solver, results[solver].status, text
                places.setdefault(key, []).append(contest.title(problem))
    return [
        {"solver": solver, "status": status, "text": text, "where": ", ".join(where)}
        for (solver, status, text), where in sorted(places.items(), key=lambda it: it[0][1] == RAN)
    ]


def render(
    template: str,
    contest: Contest,
    tables: Mapping[str, pd.DataFrame],
    pictures: Mapping[str, bytes],
    record: Mapping[str, Any],
) -> str:
    metrics, pairs = all_metrics(contest), tables["pairs"]
    problems = map(Problem, pairs["dataset"], pairs["rank"])
    pairs = pairs.assign(
        where=list(map(contest.title, problems)),
        measure=[metrics[name].label for name in pairs["metric"]],
    )
    measured = {*tables["leaderboard"]["metric"], *tables["timings"]["metric"]}
    sheets = Sheets(contest, tables)
    environment = environment_for(template, [Path(__file__).with_name("templates")])
    environment.filters |= {"label": label, "spelt": spelt}
    return environment.get_template(template).render(
        contest=contest,
        plan=contest.plan,
        record=record,
        figures=pictures,
        sheets=sheets,
        verdicts=verdicts(contest, tables, sheets),
        over_sets=rows_of(tables["over_sets"]),
        fewest_sets=FEWEST_SETS,
        ranking=rows_of(tables["ranking"]),
        answer=lambda solver: answer(pairs, solver),
        remarks=_remarks(contest),
        choices=[row for row in rows_of(tables["tuning"]) if row["chosen"]],
        metrics=[metric for metric in metrics.values() if metric.name in measured],
        deciding={m.name for name in contest.datasets for m in deciding(contest, name)},
        jitter=JITTER,
    )
