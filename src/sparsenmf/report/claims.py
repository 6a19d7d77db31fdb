"""Judge every claim on a run's measurements and on its paper's own table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sparsenmf.report.borderline import is_borderline, slacks
from sparsenmf.report.estimates import unit_count
from sparsenmf.report.paper import Frames, Paper
from sparsenmf.report.verdicts import (
    FEWEST_UNITS,
    HOLDS,
    INCONCLUSIVE,
    TIME,
    Claim,
    Comparison,
    Evidence,
    Rule,
)


def verdict_of(claim: Claim, rule: Rule, withheld: Mapping[str, str]) -> tuple[str, str]:
    """The verdict, and why the run cannot support one where that is so."""
    comparisons = list(rule.comparisons())
    missing = sum(comparison.missing for comparison in comparisons)
    if reason := withheld.get(claim.tested_on):
        return INCONCLUSIVE, reason
    if missing == len(comparisons):
        return INCONCLUSIVE, "This run did not measure it."
    if missing:
        return INCONCLUSIVE, f"This run lacks {missing} of its {len(comparisons)} comparisons."
    if any(comparison.too_few_units for comparison in comparisons):
        return INCONCLUSIVE, f"A verdict needs {FEWEST_UNITS} runs, pieces, seeds or repeats."
    return rule.verdict, ""


@dataclass(frozen=True)
class Judgement:
    paper: str
    claim: Claim
    rule: Rule  # on the run; each comparison carries its published effect and its slack
    published_rule: Rule  # on the paper's table
    verdict: str
    note: str
    remark: str  # on the paper's table


def judge_paper(paper: Paper, frames: Frames, evidence: Evidence | None = None) -> list[Judgement]:
    """Beside the measurements, ``frames`` may hold the published table under the paper's name,
    and as `effects` what the papers state in prose. ``evidence`` replaces the measurements.
    """
    measured = evidence or paper.evidence(frames)
    published = paper.published_evidence(frames.get(paper.name))
    stated = {}
    if paper.name in frames:
        rows = frames["effects"][frames["effects"]["paper"] == paper.name]
        stated = dict(zip(rows["comparison"], rows["effect"], strict=True))

    def judge(claim: Claim) -> Judgement:
        on_table = claim.rule(published).map(lambda one: replace(one, exact=True))
        known = (one for one in on_table.comparisons() if not one.missing)
        effects = stated | {one.label: one.figures[0] for one in known}
        slack = slacks(claim, measured, paper.tolerance)
        rule = claim.rule(measured).map(
            lambda one: replace(
                one, published=effects.get(one.label, np.nan), slack=slack[one.label]
            )
        )
        remark = claim.remark_on_table(published) if claim.remark_on_table else ""
        verdict, note = verdict_of(claim, rule, paper.scope["withheld"])
        return Judgement(paper.name, claim, rule, on_table, verdict, note, remark)

    return list(map(judge, paper.claims))


def describe_comparison(comparison: Comparison) -> dict[str, object]:
    effect, low, high = comparison.figures if not comparison.missing else [np.nan] * 3
    return {
        "comparison": comparison.label,
        "published_effect": comparison.published,
        "measured_effect": effect,
        "low": low,
        "high": high,
        "unit": comparison.unit,
        "needs": comparison.needs,
        "pairs": 0 if comparison.missing else unit_count(comparison.estimate),
    }


def _published_columns(rule: Rule, remark: str) -> dict[str, str]:
    at_hand = rule.without_missing()
    if at_hand is None:
        return {"published_verdict": "", "published_note": ""}
    decider = at_hand.decider
    note = f"{decider.label}: {decider.figures[0]:.1f} {decider.unit}; needs {decider.needs}."
    used, needed = (len(list(one.comparisons())) for one in (at_hand, rule))
    if used < needed:
        note += f" The table has {used} of the {needed} comparisons."
    return {"published_verdict": at_hand.verdict, "published_note": f"{note} {remark}".strip()}


def _support(rule: Rule) -> str:
    if isinstance(rule, Comparison):
        return ""
    return f"{sum(part.verdict == HOLDS for part in rule.parts)} of {len(rule.parts)}"


def claims_table(judgements: list[Judgement]) -> pd.DataFrame:
    """One row a claim. Its effect is that of the comparison that settles the verdict."""
    rows = [
        {"number": one.claim.number, "paper": one.paper, "claim": one.claim.text}
        | {"verdict": one.verdict, "borderline": not one.note and is_borderline(one.rule)}
        | {"timed": any(comparison.unit == TIME for comparison in one.rule.comparisons())}
        | describe_comparison((one.rule.without_missing() or one.rule).decider)
        | {"support": "" if one.note else _support(one.rule), "note": one.note}
        | _published_columns(one.published_rule, one.remark)
        | {"rule": one.claim.test}
        for one in judgements
    ]
    return pd.DataFrame(rows).round(3)


def comparisons_table(judgements: list[Judgement]) -> pd.DataFrame:
    """Every comparison behind the verdicts. Where a verdict is withheld, so are theirs."""
    rows = [
        {"number": one.claim.number}
        | describe_comparison(comparison)
        | {"verdict": INCONCLUSIVE if one.note else comparison.verdict}
        | {"slack": comparison.slack}
        for one in judgements
        for comparison in one.rule.comparisons()
    ]
    return pd.DataFrame(rows).round(3)
