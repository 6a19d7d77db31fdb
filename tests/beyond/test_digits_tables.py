"""The three jobs, on small draws of the demo's digits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from sparsenmf.data.demo import demo_digits
from sparsenmf.errors import InputError
from sparsenmf.experiments.digits.beyond.jobs import CANDIDATE, ablate, compare
from sparsenmf.experiments.digits.beyond.methods import PooledParts
from sparsenmf.experiments.digits.beyond.rank import compare_ranks
from sparsenmf.experiments.digits.beyond.standard import read_rows, score_split
from sparsenmf.experiments.digits.draws import Draws, split
from sparsenmf.experiments.digits.scoring import classify
from sparsenmf.experiments.digits.solving import factorize_runs
from sparsenmf.files import load_arrays, save_arrays

METHOD = {
    "parts": 16,
    "patch_side": 5,
    "patches": 2000,
    "max_atoms": 1,
    "threshold": 0.9,
    "grid": 4,
}
COMPARISON = {"method": METHOD, "paper_rank": 20, "blur_sigma": 0.5}


def prepare(folder, images, labels, train=20, test=10):
    paths = {"images": folder / "images.npz", "splits": folder / "splits.npz"}
    save_arrays(paths["images"], images=images, labels=labels)
    split(**paths, runs=2, train=train, test=test, seed=0)
    return paths


def cell_errors(paths, rank):
    factors, errors = (paths["images"].with_name(f"{name}-{rank}.npz") for name in ("f", "e"))
    factorize_runs(**paths, factors=factors, solver="multiplicative", options={}, rank=rank, runs=2)
    classify(**paths, factors=factors, errors=errors, normalize=True)
    return errors


def table_of(job, paths, **settings):
    table = paths["images"].with_name("table.tsv")
    job(**paths, table=table, protocol=table.with_suffix(".txt"), **settings)
    assert table.with_suffix(".txt").read_text().startswith("Digits: ")
    return pd.read_csv(table, sep="\t", index_col=0)


@pytest.fixture(scope="module")
def digits():
    images, labels = demo_digits()
    return images[:400], labels[:400]


@pytest.fixture(scope="module")
def paths(tmp_path_factory, digits):
    return prepare(tmp_path_factory.mktemp("digits"), *digits)


@pytest.fixture(scope="module")
def comparison(paths):
    return table_of(compare, paths, paper=cell_errors(paths, 20), **COMPARISON)


def test_the_table_has_each_role_and_consistent_differences(comparison):
    assert comparison.role.value_counts().to_dict() == {"control": 6, "candidate": 1, "paper": 1}
    others = comparison.drop(CANDIDATE)
    np.testing.assert_allclose(
        others.excess_pct, others.error_pct - comparison.error_pct[CANDIDATE]
    )
    assert others.excess_pct.between(others.low_pct, others.high_pct).all()
    assert comparison.error_pct[CANDIDATE] < 5


def test_raw_pixels_score_as_in_scikit_learn(paths, comparison):
    draws = Draws(**paths)
    scores = [
        KNeighborsClassifier(1)
        .fit(draws.pixels[train], draws.labels[train])
        .score(draws.pixels[test], draws.labels[test])
        for train, test in zip(draws.train, draws.test, strict=True)
    ]
    assert comparison.error_pct["raw_pixels"] == pytest.approx(100 - 100 * np.mean(scores))
    assert comparison.first_run_pct["raw_pixels"] == pytest.approx(100 - 100 * scores[0])


def test_the_papers_row_is_the_workflows_own_cell(paths, comparison):
    expected = load_arrays(cell_errors(paths, 20))["error_pct"].mean()
    assert comparison.error_pct["paper_multiplicative"] == pytest.approx(expected)


def test_the_ablation_sees_only_the_first_runs_training_images(paths, digits, tmp_path):
    images, labels = digits
    train = Draws(**paths).train[0]
    spoilt = np.full_like(images, np.nan)
    spoilt[train] = images[train]
    table = table_of(ablate, paths, method=METHOD)
    assert table.equals(table_of(ablate, prepare(tmp_path, spoilt, labels), method=METHOD))
    # An image that could be its own neighbour would make every error zero.
    assert table.training_error_pct["one_pool"] > table.training_error_pct[CANDIDATE]


def test_a_few_dark_oblong_images_with_named_classes_are_told_apart(tmp_path):
    images = np.full((6, 30, 50), 0.95, np.float32)
    for shift in range(3):
        images[shift, 4:26, 10 + 9 * shift : 14 + 9 * shift] = 0.1
        images[3 + shift, 5 + 7 * shift : 9 + 7 * shift, 12:34] = 0.1
    own = prepare(tmp_path, images, np.repeat(["tall", "=flat"], 3), train=2, test=1)
    assert table_of(compare, own, paper=cell_errors(own, 2), **COMPARISON).error_pct[CANDIDATE] == 0
    assert table_of(ablate, own, method=METHOD).training_error_pct[CANDIDATE] == 0


@pytest.mark.filterwarnings("ignore:The largest rank")
def test_the_rank_table_marks_the_choice_and_the_best(paths, comparison):
    table = table_of(
        compare_ranks, paths, errors=[cell_errors(paths, 2), cell_errors(paths, 20)], ranks=[2, 20]
    )
    assert table.index.tolist() == [2, 20]
    assert table.chosen.tolist() == table.best.tolist() == [False, True]
    assert table.error_pct[20] == comparison.error_pct["paper_multiplicative"]


def test_ranks_that_the_images_cannot_have_are_refused(paths):
    with pytest.raises(InputError, match=r"beyond\.digits\.ranks is above 64"):
        table_of(compare_ranks, paths, errors=[], ranks=[])


def test_the_standard_split_is_read_so_that_raw_pixels_err_as_published(real_data):
    train, test = (read_rows(real_data / f"usps_standard/zip.{n}.RData") for n in ("train", "test"))
    assert (len(train), len(test)) == (7291, 2007)
    quick = PooledParts(parts=4, patch_side=3, patches=1000, max_atoms=1, threshold=0.9, grid=1)
    raw = score_split(train, test, quick, 1.0, 0).set_index("method").loc["raw_pixels"]
    assert round(raw["error_pct"], 2) == 5.63
    assert raw["error_low_pct"] < 5.63 < raw["error_high_pct"]
