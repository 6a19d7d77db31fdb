import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import made_up
from support.reporting import Report

from sparsenmf.files import write_tsv
from sparsenmf.report.contrasts import contrast, holm, pairs_table
from sparsenmf.report.estimates import estimate_mean
from sparsenmf.report.tables import read_table


def outcome(ours, theirs, lower_is_better=True, margin=0.0):
    found = contrast(estimate_mean(ours), estimate_mean(theirs), lower_is_better, margin)
    return pairs_table([found | {"candidate": "a", "rival": "b"}], [])["outcome"].item()


def test_a_contrast_is_scipys_paired_t_test():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 9)) + np.arange(9)
    found = contrast(estimate_mean(ours), estimate_mean(theirs), True)
    expected = stats.ttest_rel(ours, theirs)
    assert found["p_uncorrected"] == pytest.approx(expected.pvalue)
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected.confidence_interval()))


def test_holm_by_hand():
    corrected = holm(pd.Series([0.04, 0.005, np.nan, 0.03, 0.01, 0.6]))
    np.testing.assert_allclose(corrected, [0.09, 0.025, np.nan, 0.09, 0.04, 0.6])


def test_outcomes():
    rival = np.array([1.0, 5, 3, 9])
    lower = rival - [1, 1.1, 0.9, 1]
    assert outcome(lower, rival) == outcome(rival - 1, rival) == "win"
    assert outcome(lower, rival, lower_is_better=False) == "loss"
    assert outcome(rival, rival) == outcome(lower, rival, margin=2) == "tie"
    assert outcome(lower[:2], rival[:2]) == outcome(lower[:1], rival[:1]) == "open"
    assert outcome(lower, rival, margin=np.nan) == "open"


def test_candidates_head_the_papers_report(tmp_path):
    errors = {("opl", 0, 5, 7, 5): 8.0, ("psop", 0, 5, 7, 5): 6.0, ("psop", 2, 5, 7, 5): 5.0}
    scores = {("opl", "joint", 88): 70, ("kl", "joint", 88): 60, ("kl", "joint", 176): 65}
    notes = made_up.piano_counts(scores | {("opl", "joint", 88): 40})
    frames = {
        "digits_runs": made_up.digit_runs(errors),
        "digits_controls": made_up.frames(made_up.true_values())["digits_controls"],
        "piano_counts": made_up.piano_counts(scores | {("supervised", "joint", 88): 80}),
        "piano_notes": notes[notes["gamma_db"] == made_up.BEST_GAMMA],
    }
    for name, frame in frames.items():
        write_tsv(frame, tmp_path / f"{name}.tsv")
    config = {"compare": {"candidates": ["opl", "hals"]}, "digits": {"timing": {"repeats": 0}}}
    config["synthetic"] = {"seeds": 0}
    report = Report(tmp_path, {n: tmp_path / f"{n}.tsv" for n in frames}, config).tabulate()
    pairs = read_table(report.table("candidates"))
    assert pairs[["rival", "metric", "outcome"]].to_numpy().tolist() == [
        ["psop", "error", "loss"],
        ["kl", "frame F", "win"],
        ["kl", "note F", "loss"],
    ]
    np.testing.assert_allclose(pairs["difference"], [2, 10, -20], atol=0.3)
    page, summary = report.page([])
    assert page.index("OPL against the other solvers") < page.index('class="overview"')
    assert re.findall(r'badge (win|loss)">\w+</span> <small>', page) == ["loss", "win", "loss"]
    assert "List hals and another solver in piano.solvers" in page
    assert "on the piano: 1 win, 0 ties and 1 loss." in summary
