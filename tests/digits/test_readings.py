"""Readings of the digits paper: the halves, the choices, and the tables that compare them."""

import importlib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from support.checkout import Checkout, planned_run
from support.made_up import KEYS, PUBLISHED, ROOT, digit_runs, true_values
from support.reporting import paper

from benchmarks.plain import digits as plain_digits
from sparsenmf import InputError
from sparsenmf.experiments.digits import draws, solving
from sparsenmf.experiments.digits.cells import Cell
from sparsenmf.experiments.digits.halves import HALF_OF
from sparsenmf.experiments.digits.reading_tables import compare_readings
from sparsenmf.files import load_arrays, save_arrays, write_tsv

PAPER = pd.read_csv(PUBLISHED / "digits.tsv", sep="\t", index_col=KEYS["digits"])["error_pct"]
CLOSEST = ("config", "closest")
pytestmark = pytest.mark.filterwarnings("ignore:.*fits worse than the mean")  # noise has no parts


@pytest.fixture
def drawn(tmp_path):
    (tmp_path / "digits").mkdir()
    images, splits = tmp_path / "digits/images.npz", tmp_path / "digits/splits.npz"
    pixels = np.random.default_rng(0).random((120, 9, 9), np.float32) ** 3
    save_arrays(images, images=pixels, labels=np.arange(120) % 10)
    draws.split(images, splits, runs=2, train=9, test=3, seed=0)
    return {"images": images, "splits": splits}


@pytest.fixture
def search_reading(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("benchmarks.search_reading")


def test_each_half_has_every_solver_and_constraint_at_both_ranks():
    assert set(HALF_OF) == set(PAPER.index)
    counts = Counter((half, *cell[:2], cell[4]) for cell, half in HALF_OF.items())
    assert len(counts) == 2 * 6 * 2 * 2 and set(counts.values()) == {2}
    # The reading was chosen on this split, so swapping the halves would flatter it.
    assert HALF_OF["gpsr_bb", 0, 4, 6, 5] == "chosen_on" != HALF_OF["lin_pg", 0, 4, 6, 8]


def test_the_search_reads_no_held_out_cell(search_reading, drawn, tmp_path, monkeypatch):
    assert {HALF_OF[cell] for cell in search_reading.CELLS} == {"chosen_on"}
    monkeypatch.setattr(search_reading, "CELLS", search_reading.CELLS[-8:])  # those of scwa
    monkeypatch.setattr(search_reading, "CHOICES", {"digits.one_step": [["scwa"], []]})
    scorer = search_reading.Scorer(tmp_path, runs=1)
    nearest = search_reading.search(scorer)
    distances = [scorer.agreement({"digits.one_step": value})[0] for value in (["scwa"], [])]
    assert scorer.agreement(nearest)[0] == min(distances) < max(distances)


def test_the_defaults_leave_the_pixels_and_the_start_as_drawn(drawn):
    stored = draws.Draws(**drawn)
    data, start = stored.problem(1, 4)
    pixels = load_arrays(drawn["images"])["images"].reshape(120, -1)
    np.testing.assert_array_equal(data, pixels[stored.train[1]].T, strict=True)
    for given, plain in zip(start, draws.draw_start(81, 90, 4, 0, 1), strict=True):
        np.testing.assert_array_equal(given, plain, strict=True)


def test_fits_timings_and_other_programs_get_the_same_start(drawn, tmp_path):
    data, (dictionary, activations) = draws.Draws(**drawn).problem(0, 4)
    problem = np.float64(data), np.float64(dictionary) + 2, np.float64(activations) + 2
    options, choices = {"inner": 2, "outer": 2}, {"start_offset": 2}
    expected, _ = plain_digits.alternate(plain_digits.opl, *problem, **options)

    factors, timings = tmp_path / "factors.npz", tmp_path / "timings.npz"
    fit = drawn | choices | {"solver": "opl", "rank": 4}
    solving.factorize_runs(factors=factors, options=options, runs=1, **fit)
    solving.time_runs(timings=timings, options=[options], repeats=1, **fit)
    np.testing.assert_allclose(load_arrays(factors)["dictionary"][0], expected, atol=1e-5)
    np.testing.assert_allclose(load_arrays(timings)["trace_dictionary"][-1], expected, atol=1e-5)

    files = [tmp_path / f"{number}.f32" for number in range(3)]
    draws.export(**drawn, problem=files, run=0, rank=4, **choices)
    for file, matrix in zip(files, problem, strict=True):
        written = np.fromfile(file, np.float32)[-matrix.size :]
        np.testing.assert_allclose(np.sort(written), np.sort(matrix, axis=None), rtol=1e-6)


def test_one_step_replaces_the_inner_count_of_its_solvers_only():
    run = planned_run({"digits": {"one_step": ["scwa", "kl"]}})
    steps = {name: Cell(name, 0, 4, 6, 5).steps(run.base) for name in ("scwa", "opl", "kl")}
    assert (steps["scwa"]["inner"], steps["scwa"]["outer"], steps["opl"]["inner"]) == (1, 6, 4)
    assert steps["kl"] == {"iterations": 6}
    with pytest.raises(InputError, match="Unknown solver 'swca'"):
        planned_run({"digits": {"one_step": ["swca"]}})


def test_runs_compare_only_under_the_same_start_and_steps():
    protocol, present = paper("digits").protocol, planned_run().settings["digits"]
    released = {key: present[key] for key in present.keys() - {"start_offset", "one_step"}}
    assert protocol({"digits": released}) == protocol({"digits": present})
    for change in ({"start_offset": 1}, {"one_step": ["scwa"]}):
        assert protocol({"digits": present | change}) != protocol({"digits": present})


def trees(run):
    found = {"default": set(), "closest": set()}
    for file, labels in run.papers["digits"].reading_rows:
        found[labels["variant"]].add(file.partition("/digits/")[0])
    return found


def test_a_reading_reuses_the_run_that_makes_the_same_choices():
    default, fitted = planned_run(), planned_run(files=CLOSEST)
    assert trees(default) == {
        "default": {"results/papers"},
        "closest": {"results/papers/variants/closest"},
    }
    assert trees(fitted) == {
        "default": {"results/closest/variants/default"},
        "closest": {"results/closest"},
    }
    assert fitted.papers["digits"].scope["fitted"] and not default.papers["digits"].scope["fitted"]


def test_a_users_own_choices_do_not_pass_for_the_default_reading():
    changes = {"options": {"scwa": {"warm": True}}, "digits": {"dictionary_sparseness": 0.6}}
    rows = planned_run(changes).papers["digits"].reading_rows
    reused = [labels for file, labels in rows if "/variants/" not in file]
    assert reused and all(one["constraint"] == 0 and one["solver"] != "scwa" for one in reused)


def test_the_closest_reading_makes_at_most_six_choices_that_the_search_tried(search_reading):
    labels = planned_run().papers["digits"].reading_labels
    assert labels["fitted"] == {"default": False, "closest": True}
    assert 0 < len(labels["choices"]) <= 6
    assert all(value in search_reading.CHOICES[name] for name, value in labels["choices"].items())


def test_a_run_that_cannot_stand_beside_the_paper_has_no_readings():
    other_cells = {"solvers": ["hals"]}
    runs = [planned_run({"digits": changes}) for changes in ({"train": 200}, other_cells)]
    for run in [*runs, planned_run(files=("config", "demo"))]:
        assert "readings" not in run.papers["digits"].targets


def test_each_half_is_compared_with_its_own_published_cells(tmp_path):
    default = true_values()["errors"]
    exact = {cell: PAPER[cell] for cell, half in HALF_OF.items() if half == "chosen_on"}
    worse = {
        cell: PAPER[cell] + 30 * cell[1] for cell, half in HALF_OF.items() if half != "chosen_on"
    }
    errors = {"default": default, "closest": default | exact | worse}
    runs = pd.concat(digit_runs(cells).assign(variant=name) for name, cells in errors.items())
    write_tsv(runs, tmp_path / "runs.tsv")
    plan = planned_run().papers["digits"]
    files = [tmp_path / name for name in ("halves", "cells", "claims", "protocol")]
    published = [PUBLISHED / "digits.tsv", PUBLISHED / "effects.tsv"]
    compare_readings(tmp_path / "runs.tsv", published, *files, plan.scope, **plan.reading_labels)
    halves, cells, claims = (pd.read_csv(file, sep="\t") for file in files[:3])

    means = runs.groupby(["variant", *KEYS["digits"]])["error_pct"].mean()
    assert len(halves) == 4 and len(cells) == 2 * 96
    for row in halves.itertuples():
        keys = [cell for cell, half in HALF_OF.items() if half == row.half]
        ours, theirs = means[row.reading][keys], PAPER[keys]
        assert row.mean_distance == pytest.approx((ours - theirs).abs().mean(), abs=1e-3)
        assert row.rank_correlation == pytest.approx(spearmanr(ours, theirs).statistic, abs=2e-3)
        assert (row.cells, row.fitted) == (48, row.reading == "closest")
    # In the made-up closest reading a sparse basis does harm, so the first claim flips.
    first = claims.iloc[0]
    assert (first["verdict"], first["default_verdict"]) == ("fails", "holds")
    assert claims["fitted"].all() and not claims["timed"].any()
    assert "digits.one_step = [scwa]" in files[3].read_text()


def test_the_workflow_scores_the_closest_reading_only_on_request(tmp_path):
    checkout, config = Checkout.fresh(tmp_path / "checkout"), "config/config.yaml"
    narrowed = ("--config", "papers=digits", "solvers=scwa")
    jobs = checkout.planned(
        "results/papers/only/digits+scwa/tables/digits_readings.tsv",
        "all",
        *narrowed,
        config=config,
    )
    fits = Counter(file.partition("/digits/")[0] for file in jobs["digits_factorize"])
    assert fits == {"results/papers": 20, "results/papers/variants/closest": 20}
    assert jobs["digits_readings"]
    assert "closest" not in str(checkout.planned(*narrowed, config=config))

    (checkout.root / "config/closest.yaml").write_text("digits: {start_ofset: 2}\n")
    output = checkout.run("--dry-run", config=config, succeeds=False)
    assert "closest.yaml: Unknown digits setting 'start_ofset'" in output
