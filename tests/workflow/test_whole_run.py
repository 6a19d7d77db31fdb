"""The real Snakefile from end to end."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from support.checkout import REPOSITORY

from sparsenmf import factorize
from sparsenmf.experiments.digits.draws import draw_start
from sparsenmf.files import load_arrays


def test_every_cell_reaches_the_tables_and_the_run_says_it_is_a_demo(finished):
    digits, piano = finished.table("tables/digits.tsv"), finished.table("tables/piano.tsv")
    assert set(zip(digits["solver"], digits["constraint"], strict=True)) == {
        ("gpsr_bb", 0),
        ("gpsr_bb", 2),
        ("multiplicative", 0),
    }
    assert set(zip(piano["solver"], piano["scope"], piano["atoms"], strict=True)) == {
        ("hit", "joint", 16),
        ("hit", "piece", 8),
        ("kl", "joint", 16),
        ("supervised", "joint", 88),
    }
    assert digits["error_pct"].between(0, 40).all()  # chance is 90
    assert piano["f_pct"].between(30, 100).all()
    assert digits["published_pct"].isna().all() and piano["published_pct"].isna().all()
    assert (finished.results / "report.html").is_file()
    assert "This is a demo" in finished.output


def test_a_digits_measurement_is_what_the_library_and_scikit_learn_give(finished):
    stored = load_arrays(finished.results / "digits/images.npz")
    splits = load_arrays(finished.results / "digits/splits.npz")
    pixels, labels = stored["images"].reshape(-1, 64), stored["labels"]
    train, test = splits["train"][1], splits["test"][1]
    start = draw_start(64, len(train), 20, seed=0, run=1)
    result = factorize(pixels[train].T, 20, "gpsr_bb", start=start, inner=2, outer=3, constraint=2)
    features = np.linalg.lstsq(result.dictionary.astype(float), pixels.T)[0].T
    nearest = KNeighborsClassifier(1).fit(features[train], labels[train])

    runs = finished.table("measurements/digits_runs.tsv")
    (row,) = runs.query("constraint == 2 and run == 1").itertuples()
    assert row.error_pct == pytest.approx(100 - 100 * nearest.score(features[test], labels[test]))
    assert row.cost == pytest.approx(result.costs[-1], rel=1e-4)


def test_a_piece_is_scored_with_its_own_dictionary_and_frames(finished):
    cell = finished.results / "piano/hit/piece-8/seed-0"
    truth = load_arrays(finished.results / "piano/truth.npz")
    frames = slice(*truth["bounds"][1:3])
    dictionary = load_arrays(cell / "factors.npz")["dictionary"][1]
    activations = load_arrays(cell / "refit.npz")["activations"][:, frames]
    pitches = load_arrays(cell / "pitches.npz")["own"][1]
    salience = np.array(
        [
            np.linalg.norm(dictionary[:, pitches == key] @ activations[pitches == key], axis=0)
            for key in range(21, 109)
        ]
    )
    on, roll = salience >= salience.max() / 10, truth["roll"][:, frames]

    counts = finished.table("measurements/piano_counts.tsv")
    wanted = "scope == 'piece' and labels == 'own' and piece == 'demo_02' and gamma_db == -20"
    (row,) = counts.query(wanted).itertuples()
    assert (row.tp, row.fp, row.fn) == ((on & roll).sum(), (on & ~roll).sum(), (~on & roll).sum())


def test_the_run_records_what_made_it_and_what_it_used(finished):
    text = (finished.results / "run.json").read_text()
    record = json.loads(text)
    assert record["demo"] and record["editions"] == {"digits": "demo", "piano": "demo"}
    assert record["settings"]["piano"]["joint_atoms"] == [16]
    assert record["solvers"]["hit"]["options"]["warmup"] == 4
    assert record["versions"]["numpy"] == np.__version__
    assert str(finished.root) not in text
    assert json.loads((finished.results / "usage.json").read_text())["cores"] == 2
    used = finished.table("resources.tsv").set_index("job")
    assert 20 < used.loc["piano/hit/joint-16/seed-0/factorize", "peak_mb"] < 2000
    log = finished.results / "logs/piano/hit/joint-16/seed-0/factorize.log"
    assert "iteration 3: cost" in log.read_text()


def test_timing_jobs_hold_every_core_and_every_job_declares_its_needs(finished):
    blocks = re.findall(r"^localrule (\w+):\n((?:    .*\n)+)", finished.log(), flags=re.MULTILINE)
    assert {rule for rule, text in blocks if "threads: 2" in text} == {"digits_time", "piano_time"}
    for rule, text in blocks:
        assert rule == "all" or all(word in text for word in ("log:", "mem_mb=", "runtime=")), rule


def test_sensitivity_reuses_what_a_variant_leaves_alone(done):
    done.configure(
        {
            "sensitivity": [
                {"setting": "digits.dictionary_sparseness", "values": [0.5, 0.8], "runs": 1},
                {"setting": "piano.comb.partials", "values": [1], "solvers": ["kl"]},
                {"setting": "piano.pieces", "values": [1], "solvers": ["kl"]},
                {"setting": "options.hsc.max_atoms", "values": [3]},
            ]
        }
    )
    jobs = done.ran("sensitivity")
    assert jobs["piano_factorize"] == {
        "variants/piano.pieces-1/piano/kl/joint-16/seed-0/factors.npz"
    }
    assert len(jobs["digits_factorize"]) == 1 and len(jobs["piano_label"]) == 2

    digits = done.table("measurements/sensitivity_digits_runs.tsv").set_index("variant")
    default = done.table("measurements/digits_runs.tsv").query("constraint == 2 and run == 0")
    name = "digits.dictionary_sparseness=0.5"
    assert list(digits.index) == [name, f"{name}:baseline"]
    assert (
        digits.loc[f"{name}:baseline", "cost"] == default["cost"].item() != digits.loc[name, "cost"]
    )
    piano = done.table("measurements/sensitivity_piano_counts.tsv")
    assert piano.groupby("variant")["piece"].nunique().to_dict() == {
        "piano.comb.partials=1": 2,
        "piano.pieces=1": 1,
        "piano.pieces=1:baseline": 1,
    }

    # The default run shows the outcome while it is current, and never makes it.
    page = done.results / "report.html"
    assert name in page.read_text() and done.planned() == {}
    done.run("--report", "snakemake.html")
    assert "The error of every digit cell" in (done.root / "snakemake.html").read_text()
    done.configure({"sensitivity": [{"setting": "digits.dictionary_sparseness", "values": [0.6]}]})
    assert done.ran().keys() == {"run_record", "judge_claims", "write_page", "job_resources"}
    assert name not in page.read_text() and "Not measured for the present" in page.read_text()


def test_beyond_and_replicate_run_through_the_ordinary_stages(done):
    digits = {"method": {"parts": 8, "patches": 1000}, "paper_rank": 20, "ranks": [5, 20, 65]}
    done.configure({"beyond": {"digits": digits, "piano": {"seeds": [0], "atoms": 16}}})
    done.configure({"beyond": {"piano": {"candidates": ["kl"]}}})
    jobs = done.ran("beyond", "replicate")
    assert all(file.startswith("variants/") for file in jobs["piano_factorize"])  # the rest exist

    rows = done.table("tables/beyond_piano.tsv").set_index("method")
    assert rows["role"].to_dict() == {
        **dict.fromkeys(["self_trained", "hit + tracker", "kl", "kl + tracker"], "candidate"),
        **{"hit": "paper", "supervised": "control", "supervised + tracker": "control"},
    }
    assert set(rows["final_cost"].dropna().index) == {"hit", "hit + tracker"}
    # The first piece is for development, and one scorer counts its frames here and in Table 1.
    wanted = "solver == 'supervised' and labels == 'own' and piece == 'demo_01'"
    counts = done.table("measurements/piano_counts.tsv").query(wanted)
    best = (200 * counts["tp"] / (2 * counts["tp"] + counts["fp"] + counts["fn"])).max()
    assert rows.loc["supervised", "f_development_pct"] == pytest.approx(best, abs=0.05)

    changes = done.table("tables/beyond_piano_ablation.tsv").set_index("change")
    assert changes.loc["none", "f_test_pct"] == rows.loc["self_trained", "f_test_pct"] > 80
    assert len(changes) == 9 and changes.loc["no self-training", "change_pct"] < 0
    versions = done.table("tables/beyond_piano_robustness.tsv").set_index(["version", "method"])
    assert versions.shape == (10, 5) and versions.filter(like="_pct").notna().all(axis=None)
    assert versions.loc[("detuned", "self_trained"), "f_test_pct"] > 80
    ranks = done.table("tables/beyond_rank.tsv").set_index("rank")["error_pct"]
    errors = done.table("tables/beyond_digits.tsv").set_index("method")["error_pct"]
    assert list(ranks.index) == [5, 20] and ranks[20] == errors["paper_multiplicative"]
    page = (done.results / "report.html").read_text()
    assert "Beyond the papers" in page and 'id="replication"' in page
    assert done.table("resources.tsv")["job"].str.startswith("variants/detuned/").any()

    verdicts = done.table("tables/replication.tsv")
    corpora = ["demo", "demo_reverberated"]
    assert set(verdicts["corpus"]) == {*corpora, "pooled"} and len(verdicts) == 3 * 15
    assert verdicts["note"].str.contains("Demo data").all()
    cells = done.table("tables/replication_cells.tsv").set_index(["corpus", "solver", "scope"])
    table = done.table("tables/piano.tsv").set_index(["solver", "scope"])
    pd.testing.assert_series_equal(cells.loc["demo", "f_pct"], table["f_pct"])
    found = done.table("tables/transcription.tsv").set_index(["corpus", "method"])
    assert len(found) == 3 * 4 and found.loc[("demo", "self_trained"), "note_f_pct"] > 80
    assert found.loc[("demo", "hit"), "frame_f_pct"] == rows.loc["hit", "f_test_pct"]


def test_a_preset_is_a_row_of_its_own_in_both_experiments(done):
    presets = {"same": {"solver": "multiplicative", "label": "<b>Same</b>"}}
    presets["tight"] = {"solver": "hit", "delta": 0.1}
    done.configure({"presets": presets, "digits": {"solvers": ["multiplicative", "same"]}})
    done.configure({"piano": {"solvers": ["hit", "tight"], "piece_atoms": []}})
    done.run(*(f"results/demo/tables/{paper}.tsv" for paper in ("digits", "piano")))
    errors = done.table("tables/digits.tsv").set_index("solver")["error_pct"]
    scores = done.table("tables/piano.tsv").set_index("solver")["f_pct"]
    assert errors["same"] == errors["multiplicative"] and scores["tight"] != scores["hit"]
    assert r"| \<b\>Same\</b\> 0 |" in (done.results / "tables/digits.md").read_text()


def test_a_run_shows_progress_and_ends_with_the_report(finished):
    lines = finished.output.splitlines()
    assert len(lines) < 100 and max(map(len, lines)) < 200
    assert any(re.fullmatch(r"\d+ of \d+ jobs done", line) for line in lines)
    best = finished.table("tables/digits.tsv")["error_pct"].min()
    assert f"The best error is {best:.1f}%" in finished.output
    assert lines[-2] == "The report is results/demo/report.html"


def test_a_short_run_on_the_real_data(fresh, real_data):
    (fresh.root / "short.yaml").write_text(
        """
        run: short
        digits:
          solvers: [gpsr_bb]
          runs: 2
          table: {constraints: [2], settings: [{inner: 5, outer: 7, per_digit: 5}]}
          figures: {settings: []}
          extra: {solvers: []}
        piano: {solvers: [hit], pieces: 2, seconds: 15, joint_atoms: [88], piece_atoms: []}
        """
    )
    tables = [f"results/short/tables/{paper}.tsv" for paper in ("digits", "piano")]
    fresh.run(*tables, "--config", f"mirror={real_data}", config="short.yaml")
    digits, piano = (pd.read_csv(fresh.root / table, sep="\t") for table in tables)
    assert 3.5 < digits["error_pct"].item() < 7
    assert 55 < piano["f_pct"].item() < 90

    assert digits["published_pct"].item() == 5.6 and piano["published_pct"].isna().all()

    for large in ("data/usps/usps_all.mat", "results/short/piano/matrix.npz"):
        assert (fresh.root / large).stat().st_size > 1e6
        (fresh.root / large).touch()
    assert fresh.planned(*tables, "--config", f"mirror={real_data}", config="short.yaml") == {}


def test_the_workflow_passes_snakemakes_own_checks(fresh):
    for example in (fresh.root / "examples").glob("r_nmf.*"):
        example.rename(fresh.root / "workflow/solvers" / example.name)
    assert "good condition" in fresh.run("--lint")
    formatter = [sys.executable, "-m", "snakefmt", "--check", "Snakefile", "workflow", "examples"]
    subprocess.run(formatter, cwd=REPOSITORY, check=True)

    described = dict(
        re.findall(r"^(\w+) \((.+)\)$", fresh.run("--list-target-rules"), re.MULTILINE)
    )
    stages = {"data", "preprocess", "factorize", "label", "evaluate", "tables", "figures"}
    assert stages | {"all", "sensitivity", "beyond"} <= described.keys()
