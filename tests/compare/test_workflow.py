"""The contest on the real Snakefile."""

import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from support.checkout import REPOSITORY, Checkout

GUIDE = (REPOSITORY / "docs/adding-a-solver.md").read_text("utf-8")
SUMMARIES = {f"compare_{name}" for name in ("tables", "figures", "record", "page", "resources")}
LABEL = "<script>alert(1)</script> $x^$ {tree}"


def words(checkout):
    page = (checkout.results / "compare/report.html").read_text("utf-8")
    assert "<script" not in page
    text = re.sub(r"<head>.*?</head>|<[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    checkout = Checkout.fresh(tmp_path_factory.mktemp("guide") / "checkout")
    checkout.output = checkout.follow(re.search(r"```sh\n(.*?)```", GUIDE, flags=re.DOTALL)[1])
    return checkout


def test_the_guide_leads_from_a_new_file_to_the_finished_table(followed):
    assert r"\label{tab:leaderboard}" in followed.output and "\nmine & " in followed.output
    pairs = followed.table("compare/pairs.tsv")
    assert set(pairs["candidate"]) == {"mine"} and set(pairs["rival"]) == {"hals", "sklearn_mu"}
    assert (pairs["low"] <= pairs["high"]).all() and pairs["p"].between(0, 1).all()
    timings = followed.table("compare/timings.tsv")
    assert timings.loc[timings["metric"] == "seconds", "mean"].between(0.025, 0.05).all()
    assert re.search(r"mine: \d+ wins?, \d+ ties? and \d+ loss", words(followed)[:600])
    assert (followed.results / "compare/figures/tune_mine.pdf").read_bytes().startswith(b"%PDF")


def test_an_addition_reruns_only_its_own_jobs_and_the_summaries(followed, tmp_path):
    checkout = followed.copy(tmp_path / "moved")
    checkout.configure(yaml.safe_load((checkout.root / "mine.yaml").read_text()))

    def races(change):
        jobs = checkout.planned("compare", "--config", f"compare={change}")
        assert jobs.keys() >= SUMMARIES
        raced = {file.removesuffix("/factors.npz") for file in jobs.get("compare_race", ())}
        return raced, {file.removesuffix("/scores.npz") for file in jobs["compare_score"]}

    raced, scored = races("{solvers: [hals, sklearn_mu, scwa], seeds: 6}")
    assert (
        raced
        == scored
        == {
            "compare/scwa/demo_text/rank-4/plain/seeds-0-5",
            "compare/hals/demo_text/rank-4/plain/seeds-5-5",
            "compare/sklearn_mu/demo_text/rank-4/plain/seeds-5-5",
            "compare/mine/demo_text/rank-4/tuned/seeds-5-5",
        }
    )
    raced, scored = races("{datasets: [demo_spectra, demo_text]}")
    assert raced == scored and {file.split("/")[2] for file in raced} == {"demo_spectra"}
    metric = "BETTER = 'lower'\ndef measure(fit):\n    return fit.dictionary.max()\n"
    (checkout.root / "src/sparsenmf/experiments/compare/metrics/peak.py").write_text(metric)
    raced, scored = races("{metrics: [peak]}")
    assert raced == {"compare/mine/demo_text/rank-4/tuned/seeds-0-4"} and len(scored) == 5


def test_a_bad_path_stops_the_contest_before_any_job(followed):
    change = "compare={datasets: [demo_spectra, lost.csv]}"
    output = followed.run("compare", "--config", change, succeeds=False)
    assert "Error: In the data set lost: lost.csv is not a file" in output
    assert "Traceback" not in output
    assert not (followed.results / "compare/problems/demo_spectra").exists()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript")
def test_own_data_a_rule_and_failing_solvers(tmp_path):
    checkout = Checkout.fresh(tmp_path / "checkout")
    counts = np.random.default_rng(0).poisson(np.kron(np.eye(2), np.ones((10, 8))) * 4 + 1)
    pd.DataFrame(counts, columns=[f"$gene^{n}$" for n in range(16)]).to_csv(
        checkout.root / "my {counts}.csv", index=False
    )
    (checkout.root / "types.txt").write_text("<i>\n" * 10 + "=B\n" * 10)
    solvers = checkout.root / "src/sparsenmf/solvers"
    (solvers / "broken.py").write_text("def solve(:\n")
    (solvers / "crashes.py").write_text(
        "import os\nCOST = 'kl'\ndef solve(data, dictionary, activations):\n    os.abort()\n"
    )
    for name in ("r_nmf.smk", "r_nmf.R"):
        shutil.copy(checkout.root / "examples" / name, checkout.root / "workflow/solvers")
    lab = {"name": "lab", "path": "my {counts}.csv", "labels": "types.txt", "samples": "rows"}
    section = {"solvers": ["r_nmf", "broken", "crashes", "harmonic"], "candidates": ["twin"]}
    section |= {"datasets": [lab], "seeds": 3, "budget": {"iterations": 10}}
    twin = {"solver": "multiplicative", "inner": 1, "normalize": False, "label": LABEL}
    checkout.configure({"compare": section, "presets": {"twin": twin}})
    output = checkout.run("compare")

    assert "crashes failed on lab: It crashed" in output and "Traceback" not in output
    status = checkout.table("compare/status.tsv").set_index("solver")["status"]
    assert status.tolist() == ["ran", "ran", "failed", "failed", "cannot"]
    text = words(checkout)
    assert f"{LABEL}: 0 wins, 4 ties and 0 losses" in text
    assert "broken.py, line 1" in text and "cannot take lab: Its atoms are piano keys" in text
    # The script is the multiplicative solver, so the same starts must give the same curves.
    runs = checkout.table("compare/runs.tsv").set_index(["solver", "metric", "seed"])["value"]
    np.testing.assert_allclose(runs["r_nmf"], runs["twin"][runs["r_nmf"].index], 1e-3)
    assert "iterations_to_1pct" in runs["r_nmf"]
    assert len(checkout.planned("compare")["compare_race"]) == 1  # the failure is tried again
    # A grid may vary an option that only the rule's file names.
    assert checkout.planned("compare", "--config", "compare={tune: {r_nmf: {iterations: [2, 4]}}}")
