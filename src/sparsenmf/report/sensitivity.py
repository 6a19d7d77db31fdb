"""Judge the claims again under each variant of a setting that the papers leave unstated."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.report import measurements
from sparsenmf.report.claims import CLAIMS, Frames, describe_comparison, verdict_of
from sparsenmf.report.claims_piano import LARGE, SMALL
from sparsenmf.report.estimates import Cells, Estimate, interval, unit_count
from sparsenmf.report.papers import KEYS, describe_cell
from sparsenmf.report.verdicts import Claim, Comparison, Evidence, Rule

# For each paper: its measurements file, the paired unit, the field of Evidence, and the reducer.
_SOURCES = {
    "digits": ("digits_runs", "run", "errors", measurements.digit_errors),
    "piano": ("piano_counts", "piece", "scores", measurements.piano_scores),
}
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

# Where the piano results part most from the paper's; each variant is asked whether it closes them.
_OPEN_DIFFERENCES: dict[str, Callable[[Cells], Estimate]] = {
    "Gain of HIT-NMF from 88 to 264 atoms": lambda f: f["hit", *LARGE] - f["hit", *SMALL],
    "Gain of H-NMF from 88 to 264 atoms": lambda f: f["hellinger", *LARGE] - f["hellinger", *SMALL],
    "F of joint harmonic NMF": lambda f: f["harmonic", *SMALL],
}


def _is_untouched(key: tuple, variant: str, changed: Cells) -> bool:
    """Whether a default cell is still valid beside the cells that a variant measured again.

    A variant may rerun only some of the cells that it alters. The rest must not be compared with
    those: a gain from 88 to 264 atoms, say, needs both cells under the same setting.
    """
    setting = variant.split("=")[0].split(".")
    if touched := {cell[0] for cell in changed}.intersection(setting[:-1]):
        return key[0] not in touched  # one solver's option
    if len(key) == len(KEYS["digits"]):
        return key[1] not in {cell[1] for cell in changed}  # a sparseness target's constraints
    if setting[-1] == "pieces":
        return key[0] == "supervised" or key[1] == "piece"
    return key[0] in ("supervised", "harmonic")  # no comb labels them


def _variants(paper: str, frames: Frames) -> Iterator[tuple[str, Cells, Cells]]:
    """Each variant's name, the default's cells on the same runs or pieces, and its own cells."""
    stem, unit, _, reduce = _SOURCES[paper]
    if f"sensitivity_{stem}" not in frames:
        return
    groups = dict(list(frames[f"sensitivity_{stem}"].groupby("variant", sort=False)))
    for variant, rows in groups.items():
        if not variant.endswith(_BASELINE):
            baseline = reduce(frames[stem][frames[stem][unit].isin(rows[unit])])
            if variant + _BASELINE in groups:
                baseline.update(reduce(groups[variant + _BASELINE]))
            yield variant, baseline, reduce(rows)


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
    claim: Claim, default: Evidence, baseline: Evidence, varied: Evidence, withheld: Mapping
) -> dict[str, object]:
    before = claim.rule(baseline)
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


def _open_differences(variant: str, scores: Cells, published: Cells) -> Iterator[tuple]:
    for name, quantity in _OPEN_DIFFERENCES.items():
        value = quantity(scores)
        if np.isfinite(value[0]):
            yield name, variant, value[0], *interval(value), quantity(published)[0]


def sensitivity_tables(
    frames: Frames, default: Evidence, published: Evidence, withheld: Mapping[str, str]
) -> tuple[pd.DataFrame, ...]:
    """For each variant: the verdicts it bears on, its cells, and the open differences."""
    verdicts, cells = [], []
    gaps = list(_open_differences("default", default.scores, published.scores))
    for paper, (_, _, name, _) in _SOURCES.items():
        for variant, baseline, changed in _variants(paper, frames):
            kept = {key: c for key, c in baseline.items() if _is_untouched(key, variant, changed)}
            fields: list[dict[str, Any]] = [{name: baseline}, {name: Cells(kept | changed)}]
            before, after = (replace(default, **field) for field in fields)
            rows = [_rejudge(claim, default, before, after, withheld) for claim in CLAIMS]
            verdicts += [{"variant": variant} | row for row in rows if row["remeasured"]]
            gaps += _open_differences(variant, changed, published.scores)
            for key, cell in changed.items():
                change = cell - baseline[key]
                figures = (baseline[key][0], cell[0], change[0], *interval(change))
                cells.append(
                    (variant, paper, describe_cell(paper, key), unit_count(cell), *figures)
                )
    tables = [(verdicts, VERDICT_COLUMNS), (cells, CELL_COLUMNS), (gaps, GAP_COLUMNS)]
    return tuple(pd.DataFrame(rows, columns=columns).round(3) for rows, columns in tables)
