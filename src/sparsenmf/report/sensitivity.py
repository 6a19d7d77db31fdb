"""Judge the claims again under each variant of a setting that a paper leaves unstated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sparsenmf.report.claims import describe_comparison, verdict_of
from sparsenmf.report.estimates import Cells, interval, unit_count
from sparsenmf.report.paper import Frames, Paper
from sparsenmf.report.verdicts import Claim, Comparison, Evidence, Rule

_BASELINE = ":baseline"
VERDICT_COLUMNS = [
    "variant",
    "number",
    "default_verdict",
    "baseline_verdict",
    "verdict",
    "flips",
    "remeasured",
    "comparisons",
    "comparison",
    "measured_effect",
    "low",
    "high",
    "unit",
    "needs",
]
CELL_COLUMNS = ["variant", "paper", "cell", "pairs", "baseline", "varied", "change", "low", "high"]
GAP_COLUMNS = ["quantity", "variant", "measured", "low", "high", "published"]


def _still_valid(paper: Paper, variant: str, baseline: Cells, changed: Cells) -> Cells:
    """The default's cells that may stand beside those that a variant measured again.

    A variant may rerun only some of the cells that it alters. The rest must not be compared with
    those: a gain from 88 to 264 atoms, say, needs both cells under the same setting.
    """
    owner, _, setting = variant.split("=")[0].partition(".")
    if any(key[0] == owner for key in changed):  # one solver's option
        return Cells({key: cell for key, cell in baseline.items() if key[0] != owner})
    return Cells({k: c for k, c in baseline.items() if paper.is_untouched(k, setting, changed)})


def _variants(paper: Paper, frames: Frames) -> Iterator[tuple[str, Cells, Cells]]:
    """Each variant's name, the default's cells on the same units, and its own cells."""
    if (varied := frames.get(f"sensitivity_{paper.measured}")) is None:
        return
    default, groups = frames[paper.measured], dict(list(varied.groupby("variant", sort=False)))
    for variant, rows in groups.items():
        if not variant.endswith(_BASELINE):
            baseline = paper.scores(default[default[paper.unit].isin(rows[paper.unit])])
            if variant + _BASELINE in groups:
                baseline.update(paper.scores(groups[variant + _BASELINE]))
            yield variant, baseline, paper.scores(rows)


def _merge(baseline: Rule, varied: Rule) -> tuple[Rule, int]:
    """The baseline's rule with the comparisons that were measured again, and their count."""
    before = {one.label: one.estimate for one in baseline.comparisons()}
    fresh = {
        one.label: one
        for one in varied.comparisons()
        if not one.missing and not np.array_equal(one.estimate, before[one.label])
    }

    def newest(comparison: Comparison) -> Comparison:
        return fresh.get(comparison.label, comparison)

    return baseline.map(newest), len(fresh)


def _rejudge(
    claim: Claim, default: Evidence, baseline: Evidence, varied: Evidence
) -> dict[str, object]:
    before, withheld = claim.rule(baseline), default.scope["withheld"]
    after, remeasured = _merge(before, claim.rule(varied))
    first, second, third = (
        verdict_of(claim, rule, withheld)[0] for rule in (claim.rule(default), before, after)
    )
    return describe_comparison(after.decider) | {
        "number": claim.number,
        "default_verdict": first,
        "baseline_verdict": second,
        "verdict": third,
        # A verdict that moves only because a variant has fewer runs or pieces has not flipped.
        "flips": third not in (first, second),
        "remeasured": remeasured,
        "comparisons": len(list(after.comparisons())),
    }


def _open_differences(paper: Paper, variant: str, scores: Cells, frames: Frames) -> Iterator[tuple]:
    published = paper.published_evidence(frames.get(paper.name)).scores
    for name, quantity in paper.open_differences.items():
        value = quantity(scores)
        if np.isfinite(value[0]):
            yield name, variant, value[0], *interval(value), quantity(published)[0]


def sensitivity_tables(papers: list[Paper], frames: Frames) -> tuple[pd.DataFrame, ...]:
    """For each variant: the verdicts it bears on, its cells, and the open differences."""
    verdicts, cells, gaps = [], [], list[tuple]()
    for paper in papers:
        default = paper.evidence(frames)
        gaps += _open_differences(paper, "default", default.scores, frames)
        for variant, baseline, changed in _variants(paper, frames):
            varied = Cells(_still_valid(paper, variant, baseline, changed) | changed)
            before, after = (replace(default, scores=each) for each in (baseline, varied))
            rows = [_rejudge(claim, default, before, after) for claim in paper.claims]
            verdicts += [{"variant": variant} | row for row in rows if row["remeasured"]]
            gaps += _open_differences(paper, variant, changed, frames)
            for key, cell in changed.items():
                change = cell - baseline[key]
                figures = (baseline[key][0], cell[0], change[0], *interval(change))
                cells.append((variant, paper.name, paper.describe(key), unit_count(cell), *figures))
    tables = [(verdicts, VERDICT_COLUMNS), (cells, CELL_COLUMNS), (gaps, GAP_COLUMNS)]
    return tuple(pd.DataFrame(rows, columns=columns).round(3) for rows, columns in tables)
