"""The sentence that a contest opens with: where a solver stands, and what it wins and loses."""

from collections.abc import Mapping

import pandas as pd

from sparsenmf.experiments.compare.contest import Contest
from sparsenmf.experiments.compare.metrics import Metric
from sparsenmf.experiments.compare.pace import any_metric
from sparsenmf.experiments.compare.sheets import Sheets
from sparsenmf.report.contrasts import LOSS, OPEN, WIN
from sparsenmf.report.names import label, listed

_MOST_NAMED = 3  # rivals; more are counted


def verdicts(contest: Contest, tables: Mapping[str, pd.DataFrame], sheets: Sheets) -> list[str]:
    """One for each candidate, or else for the leader."""
    ranking = tables["ranking"].set_index("solver")
    sentences = []
    for solver in contest.plan["candidates"] or ranking.index[:1]:
        duels = tables["pairs"][tables["pairs"]["candidate"] == solver]
        standing = _standing(ranking, solver, listed(map(_in_a_sentence, sheets.rankers)))
        sentences.append(f"{label(solver)} {standing}; {_outcomes(duels)}.")
    return sentences


def _in_a_sentence(metric: Metric) -> str:
    """Such as: angle, NMI, or seconds to 1%."""
    text = metric.label.removesuffix(" (degrees)")
    is_name = text[1:] != text[1:].lower() or text == "Hellinger"
    return text if is_name else text.lower()


def _standing(ranking: pd.DataFrame, solver: str, metrics: str) -> str:
    places = ranking["mean_place"].dropna()
    if not ranking.loc[solver, "problems"]:
        return f"has no result on {metrics} that is known to be within the budget"
    place, others = 1 + (places < places[solver]).sum(), (places == places[solver]).sum() - 1
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if place % 100 in (11, 12, 13) else place % 10, "th")
    return f"ranks {'joint ' * bool(others)}{place}{ending} of {len(places)} on {metrics}"


def _outcomes(duels: pd.DataFrame) -> str:
    if duels.empty:
        return "it meets no rival"
    if (duels["outcome"] == OPEN).all():
        return "every comparison is left open"
    wins: list[str] = []
    losses = []
    for name, met in duels.groupby("metric", sort=False):
        metric, beaten_by = _in_a_sentence(any_metric(name)), met[met["outcome"] == LOSS]["rival"]
        if won := (met["outcome"] == WIN).sum():
            wins.append(f"{metric} ({won} of {len(met)}{' comparisons' * (not wins)})")
        if rivals := list(map(label, beaten_by.unique())):
            who = listed(rivals) if len(rivals) <= _MOST_NAMED else f"{len(rivals)} rivals"
            losses.append(f"{metric} ({len(beaten_by)} of {len(met)}, to {who})")
    winning = f"wins on {listed(wins)}" if wins else "wins nothing"
    return f"it {winning}, and loses " + (f"on {listed(losses)}" if losses else "nothing")
