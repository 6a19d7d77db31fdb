import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.contest import Played

from sparsenmf import factorize
from sparsenmf.experiments.compare import figures, tables
from sparsenmf.experiments.compare.contest import Contest, Problem
from sparsenmf.experiments.compare.demo import demo_spectra
from sparsenmf.experiments.compare.pace import Trace
from sparsenmf.files import load_arrays

SECTION = {
    "solvers": ["hals", "sklearn_mu", "harmonic"],
    "candidates": ["brief"],
    "datasets": [{"name": "demo_spectra", "ranks": [2, 3]}, "demo_text"],
    "budget": {"iterations": 12},
    "tune": {"hals": {"activation_l1": [5, 0], "sweeps": [1, 2]}},
    "tune_seeds": 2,
}
PRESETS = {"brief": {"solver": "hals", "iterations": 2, "label": "50% \u2113\u2080 & Δ_{<b>}"}}
SPECTRA = Problem("demo_spectra", 3)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return Played(tmp_path_factory.mktemp("contest"), SECTION, presets=PRESETS)


def test_a_row_is_what_the_library_gives_from_the_same_seeds(played):
    data = demo_spectra().matrix
    fits = (factorize(data, 3, "hals", seed, iterations=2) for seed in range(5))
    errors = [
        np.linalg.norm(data - f.dictionary @ f.activations) / np.linalg.norm(data) for f in fits
    ]
    board = played.table("leaderboard").set_index(["dataset", "rank", "solver", "metric"])
    row = board.loc[(*SPECTRA, "brief", "relative_error"), ["mean", "low", "high"]]
    expected = np.mean(errors), *stats.ttest_1samp(errors, 0).confidence_interval()
    assert tuple(row) == pytest.approx(expected, rel=1e-4)


def test_a_budget_in_iterations_repeats_exactly(played, tmp_path):
    again = Played(tmp_path, SECTION, presets=PRESETS)
    both = zip(played.tables, again.tables, strict=True)
    assert [one.name for one, two in both if one.read_bytes() != two.read_bytes()] == [
        "timings.tsv"
    ]


def test_tuning_chooses_the_best_point_on_other_seeds(played):
    grid = played.table("tuning").query("dataset == 'demo_spectra' and rank == 3")
    assert (
        len(grid) == 4 and grid["chosen"].tolist() == (grid["mean"] == grid["mean"].min()).tolist()
    )
    folder = played.out / "hals/demo_spectra/rank-3"
    assert {path.name for path in folder.glob("grid-*/*")} == {"seeds-1000-1001"}
    options = played.contest.choices[SPECTRA, "hals"]["options"]
    expected = factorize(demo_spectra().matrix, 3, "hals", 4, tolerance=0, **options).dictionary
    stored = load_arrays(folder / "tuned/seeds-0-4/factors.npz")["dictionary"]
    np.testing.assert_allclose(stored[4] / stored[4].sum(axis=0), expected, atol=1e-4)


def test_the_answer_the_ranking_and_the_profile_agree(played):
    pairs = played.table("pairs").query("rival == 'hals' and rank == 2")
    assert pairs["metric"].tolist() == ["relative_error", "angle", "iterations_to_1pct"]
    assert (pairs["p"] >= pairs["p_uncorrected"]).all()
    assert played.table("ranking")["solver"].iloc[[0, -1]].tolist() == ["hals", "harmonic"]
    ratios = figures.slowness(played.contest, 0.01)
    assert (np.min(list(ratios.values()), axis=0) == 1).all()
    reached = played.table("leaderboard").query("metric == 'iterations_to_1pct'")
    counts = {solver: np.isfinite(own).sum() for solver, own in ratios.items()}
    assert counts == reached.groupby("solver")["reached"].sum().to_dict()


def test_the_best_is_in_bold(played):
    text = (played.out / "latex/leaderboard.tex").read_text("utf-8")
    lines = {line.split(" & ")[0]: line for line in text.splitlines()}
    assert (
        lines["HALS (tuned)"].count(r"\textbf") == 3 and r"\textbf" not in lines["scikit-learn MU"]
    )
    assert lines["Harmonic"].count("n/a") == 3
    assert r"\label{tab:leaderboard}" in text and "Demo data." in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_an_article(played):
    files = "".join(rf"\input{{{path.name}}}" for path in played.tables if path.suffix == ".tex")
    paper = rf"\documentclass{{article}}\begin{{document}}{files}\end{{document}}"
    command = ["pdflatex", "-halt-on-error", paper]
    ran = subprocess.run(command, cwd=played.out / "latex", capture_output=True, check=False)
    assert ran.returncode == 0 and b"Overfull" not in ran.stdout, ran.stdout[-2000:]


def rematch(played, problem, ours, theirs, **changes):
    """The pairs of a contest between two results."""
    plan = played.about | {"candidates": ["hals"], "seeds": len(ours.scores)} | changes
    contest = Contest(plan, [])
    contest.problems, contest.results = [problem], {problem: {"hals": ours, "copy": theirs}}
    return tables.pairs(contest, tables.runs_table(contest))


def test_two_copies_of_a_solver_on_different_seeds_rarely_get_a_winner(tmp_path):
    contests, seeds, problem = 60, 5, Problem("demo_text", 6)
    section = {"solvers": ["hals"], "datasets": [{"name": "demo_text", "ranks": [6]}]}
    section |= {"budget": {"iterations": 6}, "seeds": 2 * contests * seeds}
    played = Played(tmp_path, section)
    whole = played.contest.results[problem]["hals"]
    parts = [
        replace(whole, scores=whole.scores[at : at + seeds], traces=whole.traces[at : at + seeds])
        for at in range(0, len(whole.scores), seeds)
    ]
    met = [rematch(played, problem, *two) for two in zip(parts[::2], parts[1::2], strict=True)]
    winners = sum((pairs["outcome"] != "tie").any() for pairs in met)
    assert winners <= stats.binom.ppf(0.95, contests, 0.05)
    # The copies do differ: with no test, nearly every contest would have had a winner.
    assert sum((pairs["difference"].abs() > pairs["margin"]).any() for pairs in met) > 50

    worse = [row | {"relative_error": 1.05 * row["relative_error"]} for row in parts[1].scores]
    assert (
        rematch(played, problem, parts[0], replace(parts[1], scores=worse))["outcome"][0] == "win"
    )


@pytest.mark.parametrize(
    ("pace", "seconds", "outcome"),
    [(1.15, 1, "tie"), (2, 1, "win"), (1, 2, "open")],
    ids=["a faster core", "a faster solver", "over budget"],
)
def test_no_win_rests_on_the_pace_of_a_core(played, pace, seconds, outcome):
    def result(pace, seconds):
        steps = np.arange(1, 100 * pace * seconds + 1)
        trace = Trace(np.column_stack([steps, steps / (100 * pace), 1 + 1 / steps]))
        scores = [{"relative_error": trace.cost**0.5}] * 5
        return replace(played.contest.results[SPECTRA]["hals"], scores=scores, traces=[trace] * 5)

    datasets = {"demo_spectra": played.about["datasets"]["demo_spectra"] | {"budget": 1}}
    timed = {"clock": "seconds", "datasets": datasets}
    pairs = rematch(played, SPECTRA, result(pace, seconds), result(1, 1), **timed)
    assert set(pairs["outcome"]) == {outcome}

    contest = Contest(played.about | timed, [])
    contest.results = {SPECTRA: {"hals": result(pace, seconds), "copy": result(1, 1)}}
    best = result(1, 1) if outcome == "open" else result(pace, seconds)
    assert contest.best_costs(SPECTRA)[0] == best.traces[0].cost


@pytest.mark.parametrize("solvers", [["harmonic"], ["sklearn_cd"]], ids=["nobody", "no rival"])
def test_a_contest_with_too_few_results_still_has_a_page(tmp_path, solvers):
    section = {"solvers": solvers, "candidates": solvers, "datasets": ["demo_digits"], "seeds": 1}
    played = Played(tmp_path, section | {"budget": {"iterations": 1}, "cost": "kl"})
    assert played.table("pairs").empty
    assert played.table("leaderboard").empty == (solvers == ["harmonic"])
    assert "There is no problem that both it and a rival finished" in played.page()
