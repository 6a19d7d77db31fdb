"""The contest on the real Snakefile."""

import re
import resource
import shutil

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import yaml
from support.checkout import REPOSITORY, Checkout
from support.contest import words_of

GUIDE = (REPOSITORY / "docs/adding-a-solver.md").read_text("utf-8")
SUMMARIES = {f"compare_{name}" for name in ("tables", "figures", "record", "page", "resources")}
LABEL = "<script>alert(1)</script> $x^$ {tree}"


def words(checkout):
    return words_of((checkout.results / "compare/report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    checkout = Checkout.fresh(tmp_path_factory.mktemp("guide") / "checkout")
    checkout.output = checkout.follow(re.search(r"```sh\n(.*?)```", GUIDE, flags=re.DOTALL)[1])
    return checkout


def test_the_guide_leads_from_a_new_file_to_a_noise_sweep_and_its_table(followed):
    assert (
        r"\label{tab:planted-angle}" in followed.output and "\nmine (tuned) & " in followed.output
    )
    assert re.search(
        r"weight = 0.002 on planted at snr\\_db = 15; weight = 0.0003", followed.output
    )
    assert words(followed).startswith(
        "NMF solvers compared mine (tuned) ranks 1st of 2 on angle; it"
    )
    angles = followed.table("compare/sweeps.tsv").query("metric == 'angle'")
    assert {*angles["dataset"]} == {"planted"} and {*angles["parameter"]} == {"snr_db"}
    assert (angles["low"] < angles["mean"]).all() and (angles["mean"] < angles["high"]).all()
    means = angles.pivot(index="value", columns="solver", values="mean")
    assert (means["mine"] < means["sklearn_cd"]).all() and (means.loc[30] < means.loc[15]).all()
    assert followed.table("compare/pairs.tsv")["p"].between(0, 1).all()
    for name in ("tune_mine", "sweep_planted"):
        assert (followed.results / f"compare/figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_an_addition_reruns_only_its_own_jobs_and_the_summaries(followed, tmp_path):
    checkout = followed.copy(tmp_path / "moved")
    checkout.configure(yaml.safe_load((checkout.root / "mine.yaml").read_text()))

    def races(change):
        jobs = checkout.planned("compare", "--config", f"compare={change}")
        assert jobs.keys() >= SUMMARIES
        raced = {file.removesuffix("/factors.npz") for file in jobs.get("compare_race", ())}
        return raced, {file.removesuffix("/scores.npz") for file in jobs["compare_score"]}

    def cells(*patterns):
        return {
            f"compare/{its.format(f'planted.snr_db-{n}/rank-4')}"
            for its in patterns
            for n in (15, 30)
        }

    raced, scored = races("{solvers: [sklearn_cd, scwa], seeds: 6}")
    new = cells(
        "scwa/{}/plain/seeds-0-5", "sklearn_cd/{}/plain/seeds-5-5", "mine/{}/tuned/seeds-5-5"
    )
    assert raced == scored == new
    sweep = "{name: planted, generate: {features: 30, samples: 300, rank: 4, snr_db: [15, 20, 30]}}"
    raced, scored = races(f"{{datasets: [{sweep}]}}")
    assert raced == scored and {file.split("/")[2] for file in raced} == {"planted.snr_db-20"}
    metric = "BETTER = 'lower'\ndef measure(fit):\n    return fit.dictionary.max()\n"
    (checkout.root / "src/sparsenmf/experiments/compare/metrics/peak.py").write_text(metric)
    raced, scored = races("{metrics: [peak]}")
    assert raced == cells("mine/{}/tuned/seeds-0-4") and len(scored) == 8


def test_a_bad_path_stops_the_contest_before_any_job(followed):
    change = "compare={datasets: [demo_spectra, lost.csv]}"
    output = followed.run("compare", "--config", change, succeeds=False)
    assert "Error: In the data set lost: lost.csv is not a file" in output
    assert "Traceback" not in output
    assert not (followed.results / "compare/problems/demo_spectra").exists()


def test_a_result_that_cannot_be_written_fails_the_run(followed, tmp_path):
    def limit_files():  # the factors are larger, and all that comes before them is smaller
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    checkout = followed.copy(tmp_path / "full")
    lab = {"generate": {"features": 10, "samples": 1000, "rank": 10}}
    section = {"solvers": ["mine"], "datasets": [lab], "seeds": 6, "budget": {"iterations": 1}}
    checkout.configure({"compare": section})
    process = checkout.start("compare", preexec_fn=limit_files)
    output, _ = process.communicate(timeout=900)
    assert process.returncode == 1
    assert re.search(r"compare_race failed. Cannot write to \S+seeds-0-5: File too large", output)
    assert "mine failed" not in output and "other solvers" not in output
    assert not list(checkout.results.glob("compare/mine/planted/**/*.npz"))


# It runs the C program for as long as it likes, and keeps the trace to itself.
LAWLESS = """
rule lawless:
    input:
        unpack(problem_files),
        program=rules.c_hals_program.output.program,
    output:
        **answer_files("lawless", sparse=True, side=["size"]),
    log:
        ANSWER_LOG,
    params:
        seed=problem_option("seed", -1),
    shell:
        "{input.program} {input.data} {input.start_dictionary} {input.start_activations} "
        "{output.dictionary} {output.activations} {output.seconds} /dev/null 30 inf 0; "
        "echo {params.seed} $(od -An -j8 -f {input.side_size}) > {log}"
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_rules_get_sparse_data_and_the_seed_and_an_unchecked_budget_wins_nothing(tmp_path):
    checkout = Checkout.fresh(tmp_path / "checkout")
    for name in ("c_hals.smk", "c_hals.c"):
        shutil.copy(checkout.root / "examples" / name, checkout.root / "workflow/solvers")
    (checkout.root / "workflow/solvers/lawless.smk").write_text(LAWLESS)
    counts = scipy.sparse.random_array((60, 50), density=0.3, rng=0, format="csr")
    counts.resize(20_000, 10_000)  # too large to make dense
    scipy.sparse.save_npz(checkout.root / "wide.npz", counts)
    wide = {"path": "wide.npz", "ranks": [2], "side": {"size": [4, 5]}}
    section = {"solvers": ["c_hals"], "candidates": ["lawless"], "datasets": [wide], "seeds": 3}
    checkout.configure({"compare": section | {"budget": {"iterations": 2}}})
    checkout.run("compare_tables")

    logs = sorted(checkout.results.glob("logs/compare/lawless/**/part-*.log"))
    assert [log.read_text().split() for log in logs] == [[seed, "4", "5"] for seed in "012"]
    status = checkout.table("compare/status.tsv").set_index("solver")["reason"]
    # A trace is kept only if it ends at the true cost, so the program read the same matrix.
    assert pd.isna(status["c_hals"]) and "cannot be checked" in status["lawless"]
    (duel,) = checkout.table("compare/pairs.tsv").itertuples()
    assert duel.difference < 0 and duel.outcome == "open"
    assert checkout.table("compare/ranking.tsv")["solver"].tolist() == ["c_hals", "lawless"]
    latex = (checkout.results / "compare/latex/leaderboard.tex").read_text()
    assert re.search(r"lawless & [\d.]+\? ", latex) and r"c\_hals & \textbf" in latex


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
