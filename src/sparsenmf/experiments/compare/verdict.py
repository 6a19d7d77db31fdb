"""The sentence that a contest opens with: where a solver stands, and what it wins and loses."""

from collections.abc import Mapping

import pandas as pd

from sparsenmf.experiments.compare.contest import Contest
from sparsenmf.experiments.compare.metrics import Metric
from sparsenmf.experiments.compare.pace import any_metric
from sparsenmf.experiments.compare.sheets import Sheets
from sparsenmf.report.contrasts import LOSS, OPEN, WIN
from sparsenmf.report.names import label, listed


def verdicts(contest: Contest, tables: Mapping[str, pd.DataFrame], sheets: Sheets) -> list[str]:
    """One for each candidate, or else for the leader."""
    ranking = tables["ranking"].set_index("solver")
    sentences = []
    for solver in contest.plan["candidates"] or ranking.index[:1]:
        duels = tables["pairs"][tables["pairs"]["candidate"] == solver]
        ranks = duels["metric"].isin([metric.name for metric in sheets.rankers])
        duels = pd.concat([duels[ranks], duels[~ranks]])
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
    losses: list[str] = []
    splits = []
    unit = " comparisons"  # said once
    for name, met in duels.groupby("metric", sort=False):
        metric = _in_a_sentence(any_metric(name))
        won, lost = ((met["outcome"] == outcome).sum() for outcome in (WIN, LOSS))
        if won and lost:
            splits.append(f"{metric} ({won} won, {lost} lost)")
        elif won or lost:
            (wins if won else losses).append(f"{metric} ({won or lost} of {len(met)}{unit})")
            unit = ""
    kinds = {"wins": wins, "loses": losses, "is split": splits}
    parts = [f"{verb} on {listed(metrics)}" for verb, metrics in kinds.items() if metrics]
    if not splits:
        parts += [f"{verb} nothing" for verb in ("wins", "loses") if not kinds[verb]]
    left = (duels["outcome"] == OPEN).sum()
    return f"it {', and '.join(parts)}" + f", with {left} left open" * bool(left)
