"""Which verdicts the rounding of another machine could flip.

Across machines each cell is promised to within its paper's tolerance. A comparison's *slack* is
the most that its effect moves when one cell moves that far: the whole tolerance for a difference
of two cells, and an eighth of it for a difference of two means over eight cells each. A verdict
is *borderline* if moving each of its comparisons by up to its slack can change it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sparsenmf.report.estimates import Cells
from sparsenmf.report.verdicts import VERDICTS, Claim, Comparison, Evidence, Rule


def slacks(claim: Claim, evidence: Evidence, tolerance: float) -> dict[str, float]:
    """The slack of each of the claim's comparisons, by label.

    A rule does its arithmetic entry by entry. So in place of the values with a unit left out, each
    cell gets its value in every case of one cell moved up or down, and one pass covers all cases.
    """
    steps = tolerance * np.eye(len(evidence.scores))
    scores = {
        key: cell[0] + np.concatenate([[0], step, -step])
        for (key, cell), step in zip(evidence.scores.items(), steps, strict=True)
    }
    unmoved = {
        name: Cells({key: cell[:1] for key, cell in cells.items()})
        for name, cells in evidence.others.items()
    }
    rule = claim.rule(replace(evidence, scores=Cells(scores), others=unmoved))
    return {one.label: np.abs(one.estimate - one.estimate[0]).max() for one in rule.comparisons()}


def _moved(comparison: Comparison, choose: Callable) -> Comparison:
    """The comparison within its slack that ``choose`` picks by verdict, from holds to fails."""
    slack, shifts = comparison.slack, [-comparison.slack, comparison.slack]
    if np.isfinite(comparison.least) and np.isfinite(comparison.most):
        to_middle = (comparison.least + comparison.most) / 2 - comparison.estimate[0]
        shifts.append(np.clip(to_middle, -slack, slack))
    moved = (replace(comparison, estimate=comparison.estimate + shift) for shift in shifts)
    return choose(moved, key=lambda one: VERDICTS.index(one.verdict))


def is_borderline(rule: Rule) -> bool:
    best = rule.map(lambda comparison: _moved(comparison, min))
    worst = rule.map(lambda comparison: _moved(comparison, max))
    return best.verdict != worst.verdict
