from dataclasses import replace

import numpy as np
import pytest
from support import made_up
from support.reporting import paper

from sparsenmf.report.borderline import is_borderline, slacks
from sparsenmf.report.claims import claims_table, judge_paper
from sparsenmf.report.estimates import Cells
from sparsenmf.report.verdicts import AtLeast, Comparison, every

FRAMES = made_up.frames(made_up.true_values())


def between(low, high, slack=1.0, **needs):
    """A comparison of three units whose interval runs from low to high."""
    spread = (high - low) / 2 / 4.302653 * np.sqrt(0.75)  # Student's t for two degrees of freedom
    estimate = (low + high) / 2 + spread * np.array([0, -1, 0, 1])
    made = Comparison("", estimate, "", slack=slack, **needs)
    assert made.figures[1:] == pytest.approx((low, high), abs=1e-4)
    return made


@pytest.mark.parametrize(
    ("low", "high", "verdict", "expected"),
    [
        (-2.25, 2.45, "holds", True),  # claim 20 in the reference results
        (-2.15, 2.55, "inconclusive", True),  # and on another processor
        (-1.4, 1.4, "holds", False),
        (-0.1, 4.7, "inconclusive", False),
        (-2.6, 2.6, "inconclusive", False),  # too wide to fit, wherever it lies
        (3.4, 5.0, "fails", True),
        (3.6, 5.0, "fails", False),
    ],
)
def test_a_verdict_is_borderline_within_its_slack_of_another(low, high, verdict, expected):
    comparison = between(low, high, least=-2.5, most=2.5)
    assert (comparison.verdict, is_borderline(comparison)) == (verdict, expected)


def test_a_close_comparison_that_decides_nothing_marks_nothing():
    close, clear, wrong = (between(low, low + 1, least=0) for low in (0.1, 5, -9))
    assert is_borderline(every([close, clear]))
    assert not is_borderline(every([close, wrong]))
    assert not is_borderline(AtLeast(1, [close, clear]))


@pytest.mark.parametrize("name", ["digits", "piano"])
def test_a_slack_is_the_most_that_moving_one_cell_does(name):
    owner = paper(name)
    evidence = owner.evidence(FRAMES)
    for claim in (one for one in owner.claims if one.number in ("1", "4", "5", "8", "19", "22")):

        def effects(moved, claim=claim):
            rule = claim.rule(replace(evidence, scores=Cells(evidence.scores | moved)))
            return np.array([one.estimate[0] for one in rule.comparisons()])

        cases = [
            effects({key: cell + step})
            for key, cell in evidence.scores.items()
            for step in (-owner.tolerance, owner.tolerance)
        ]
        expected = np.abs(cases - effects({})).max(axis=0)
        found = list(slacks(claim, evidence, owner.tolerance).values())
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_the_claims_table_marks_only_judged_verdicts_near_a_limit():
    scores = made_up.true_values()["scores"] | {("supervised", "joint", 88): 72}
    frames = FRAMES | {"piano_counts": made_up.piano_counts(scores)}
    table = claims_table(judge_paper(paper("piano"), frames)).set_index("number")
    assert table.loc["20", ["verdict", "borderline"]].tolist() == ["holds", True]
    assert not table.loc[["14", "17", "19", "21a", "22"], "borderline"].any()
    withheld = paper("piano", withheld={"data": "Demo."})
    assert not claims_table(judge_paper(withheld, frames))["borderline"].any()
