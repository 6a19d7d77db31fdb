"""What the release 2b1aa39 named and wrote still works. The files in released/ are its own."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support.checkout import planned_run
from support.reporting import Report

from sparsenmf.experiments.digits.scoring import classify
from sparsenmf.experiments.piano.scoring import score
from sparsenmf.files import load_arrays

RELEASED = Path(__file__).with_name("released")


def unpack(folder):
    with zipfile.ZipFile(RELEASED / "format_1.zip") as archive:
        archive.extractall(folder)
    return folder


def config(folder, name):
    return yaml.safe_load((folder / f"released/{name}.yaml").read_text())


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"))


def test_every_rule_name_is_still_known(fresh):
    listings = [fresh.run("--list-rules", config=f"config/{n}.yaml") for n in ("demo", "official")]
    known = set(re.findall(r"^\w+", "\n".join(listings), re.MULTILINE))
    # A run draws and tabulates only the papers that it has, and the demo has both.
    assert set((RELEASED / "rules.txt").read_text().split()) <= known


def test_a_released_results_folder_is_made_again_under_the_same_paths(fresh):
    unpack(fresh.root)  # with the released example of a solver rule, too
    output = fresh.run("--dry-run", config="released/old.yaml")
    planned = {f for line in re.findall(r"    output: (.+)", output) for f in line.split(", ")}
    paths = set((RELEASED / "paths.txt").read_text().split()) - {"usage.json"}
    assert {f"results/old/{path}" for path in paths} <= planned
    assert "reason: no stamp" in output
    assert fresh.planned("factorize", "--config", "digits={solvers: [r_nmf]}")["r_nmf"]


@pytest.mark.parametrize("name", ["config", "demo", "official"])
def test_a_released_config_file_means_what_it_did(stored, name):
    released = planned_run(config(stored, name))
    present = planned_run(files=("config",) if name == "config" else ("config", name))
    assert released.record()["solvers"] == present.record()["solvers"]
    for paper, plan in released.papers.items():
        assert plan.cells(released.base) == present.papers[paper].cells(present.base)


def test_released_factors_score_as_they_did(stored, tmp_path):
    digits, piano = stored / "results/old/digits", stored / "results/old/piano"
    cell, made = digits / "gpsr_bb/c2-i2-o3-j1", tmp_path / "made.npz"
    classify(digits / "images.npz", digits / "splits.npz", cell / "factors.npz", made, True)
    for name, values in load_arrays(cell / "errors.npz").items():
        np.testing.assert_array_equal(load_arrays(made)[name], values)

    cell = piano / "hit/piece-4/seed-0"
    files = [cell / f"{name}.npz" for name in ("factors", "refit", "pitches")]
    score(files, piano / "truth.npz", made, "piece", -50, -10, 5, "piece")
    expected = load_arrays(cell / "counts.npz")["counts"]
    np.testing.assert_array_equal(load_arrays(made)["counts"], expected)


def test_released_measurements_give_the_released_tables_and_a_page(stored, tmp_path):
    old = stored / "results/old"
    measured = {path.stem: path for path in (old / "measurements").iterdir()}
    report = Report(tmp_path, measured, config(stored, "old")).tabulate()
    assert {"digits.tsv", "piano.tsv"} <= {path.name for path in report.tables}
    for path in (each for each in report.tables if each.stem != "piano_recovery"):  # a new table
        made, released = (
            pd.read_csv(each, sep="\t") for each in (path, old / "tables" / path.name)
        )
        if path.stem == "claims":  # a compound claim now has a row for each part
            assert set(made["number"].str.rstrip("ab").astype(int)) == set(released["number"])
            continue
        if path.stem == "comparisons":  # the parts share out the same comparisons and thresholds
            made["number"] = made["number"].str.rstrip("ab").astype(int)
            order = ["number", "needs", "measured_effect"]
            made, released = (one.sort_values(order, ignore_index=True) for one in (made, released))
        numbers = released.columns.drop(["comparison", "rule"], errors="ignore")  # may be reworded
        pd.testing.assert_frame_equal(made[numbers], released[numbers])
    page, _ = report.page(report.draw(), **json.loads((old / "run.json").read_text()))
    assert page.count("<img") == 10
