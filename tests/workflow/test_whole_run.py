"""The real Snakefile from end to end."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from support.checkout import REPOSITORY, jobs_in

from sparsenmf import factorize
from sparsenmf.digits.splits import draw_start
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
    blocks = re.findall(r"^localrule (\w+):\n((?:    .*\n)+)", finished.output, flags=re.MULTILINE)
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
    names = ("digits_runs", "piano_counts")
    jobs = jobs_in(done.run(*(f"results/demo/measurements/sensitivity_{n}.tsv" for n in names)))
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
    assert {"judge_sensitivity", "write_page"} <= done.planned("sensitivity").keys()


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

    # By itself, Snakemake compares the content of files up to 1 MB only.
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
    assert stages | {"all", "digits", "piano", "sensitivity", "beyond"} <= described.keys()
