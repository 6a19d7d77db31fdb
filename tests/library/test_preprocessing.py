"""The recipes, against scikit-learn and plain NumPy, and how they travel with a fit."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, issparse
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer
from support.plain_problems import assert_near

from sparsenmf import NMF, Factorization, InputError, factorize
from sparsenmf.core import preprocessing
from sparsenmf.core.preprocessing import RECIPES, learn, statistics

RNG = np.random.default_rng(0)
# Genes 0 to 29 mark three kinds of cell. The others are only Poisson, and some are abundant.
RATES = np.tile(RNG.lognormal(0, 1.5, (90, 1)), 150)
RATES[:30] = 0.2 + 6 * np.kron(np.eye(3), np.ones((10, 50)))
COUNTS = RNG.poisson(RATES * RNG.uniform(0.5, 2, 150)).astype(float)
COUNTS[40], COUNTS[:, 7] = 0, 0
FRAME = pd.DataFrame(COUNTS, [f"gene {i}" for i in range(90)])


@pytest.fixture(autouse=True)
def few_genes(monkeypatch):
    monkeypatch.setattr(preprocessing, "GENES", 30)


def plain(name):
    if name == "tfidf":
        return TfidfTransformer().fit_transform(COUNTS.T).toarray().T
    if name == "log":
        return np.log1p(COUNTS)
    return np.pad(COUNTS[:30] / COUNTS[:30].std(axis=1, ddof=1, keepdims=True), [(0, 60), (0, 0)])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_is_the_usual_one_whole_or_in_blocks(name, form):
    blocks = [form(block) for block in np.split(COUNTS, [1, 1, 64], axis=1)]
    recipe = learn(name, sum(map(statistics, blocks)))
    whole = recipe.apply(form(COUNTS))
    assert issparse(whole) == (form is csr_array)
    np.testing.assert_allclose(csr_array(whole).toarray(), plain(name), rtol=1e-5)
    np.testing.assert_allclose(
        csr_array(recipe.apply(blocks[2])).toarray(), plain(name)[:, 1:64], rtol=1e-5
    )


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("name", RECIPES)
def test_a_saved_fit_gives_new_samples_what_it_learnt(tmp_path, name, form):
    data = form(COUNTS.astype(np.float32))
    fit = factorize(data, 3, preprocess=name)
    np.testing.assert_array_equal(csr_array(data).toarray(), COUNTS)
    assert fit.costs[-1] == pytest.approx(factorize(plain(name), 3).costs[-1], rel=1e-3)
    fit.save(tmp_path / "fit.npz")
    saved = Factorization.load(tmp_path / "fit.npz")
    np.testing.assert_equal(vars(saved), vars(fit))
    expected = factorize(plain(name), 3, dictionary=fit.dictionary).activations[:, :9]
    assert_near(factorize(data[:, :9], 3, dictionary=saved).activations, expected, 1e-4)

    model = pickle.loads(pickle.dumps(NMF(3, preprocess=name, random_state=0).fit(data.T)))
    assert_near(model.components_.T, fit.dictionary, 1e-4)
    assert_near(model.transform(data.T[:9]).T, expected, 1e-3)
    assert model.factorization_.preprocess == name


def test_large_values_are_preprocessed_in_the_user_s_units():
    fit = factorize(COUNTS * 1e7, 3, preprocess="log")
    assert fit.costs[-1] == pytest.approx(factorize(np.log1p(COUNTS * 1e7), 3).costs[-1], rel=1e-3)


def test_new_cells_need_only_the_genes_that_were_kept():
    fit = factorize(FRAME, 3, preprocess="cells")
    expected = factorize(FRAME, 3, dictionary=fit).activations
    assert_near(factorize(FRAME[:50][::-1], 3, dictionary=fit).activations, expected, 1e-5)
    with pytest.raises(InputError, match=r"lacks features of the dictionary.*'gene 0'"):
        factorize(FRAME[1:], 3, dictionary=fit)
    with pytest.raises(InputError, match="90 features and the data 30"):
        factorize(COUNTS[:30], 3, dictionary=fit)


def test_log_leaves_missing_cells_out():
    holed = np.where(RNG.random(COUNTS.shape) < 0.1, np.nan, COUNTS)
    expected = factorize(np.log1p(holed), 3, missing="ignore", search=False).costs[-1]
    for data in (holed, csr_array(holed)):
        found = factorize(data, 3, missing="ignore", preprocess="log", search=False)
        assert found.costs[-1] == pytest.approx(expected, rel=1e-3)
        with pytest.raises(InputError, match="needs whole samples"):
            factorize(data, 3, missing="ignore", preprocess="tfidf")


def test_bad_requests():
    with pytest.raises(InputError, match="Did you mean 'tfidf'"):
        factorize(COUNTS, 3, preprocess="TF-IDF")
    with pytest.raises(InputError, match="no gene that varies"):
        factorize(np.ones((5, 9)), 2, preprocess="cells")
    with pytest.raises(InputError, match="learnt with log preprocessing"):
        factorize(COUNTS, 3, dictionary=factorize(COUNTS, 3, preprocess="log"), preprocess="tfidf")


def test_only_raw_counts_under_least_squares_get_a_hint():
    for data in (COUNTS, csr_array(COUNTS)):
        with pytest.warns(UserWarning, match="looks like raw counts"):
            assert factorize(data, 3).preprocess is None
    with warnings.catch_warnings(action="error"):
        factorize(COUNTS, 3, beta=1)
        factorize(COUNTS, 3, preprocess="cells")
        factorize(COUNTS / 7, 3)
        factorize(COUNTS > 0, 3)
        factorize(load_digits().data[:100].T, 3)


def test_a_saved_preprocessing_that_this_release_lacks_is_refused():
    data = np.random.default_rng(0).random((6, 8))
    later = replace(factorize(data, 2, preprocess="log"), preprocess="sqrt")
    with pytest.raises(InputError, match="Unknown preprocessing 'sqrt'"):
        factorize(data, 2, dictionary=later)
