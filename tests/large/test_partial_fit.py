"""Batches that arrive one after another give nearly the fit to all of them."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from sklearn.decomposition import MiniBatchNMF
from support.plain_problems import plain_cost
from support.stored import RANK, X

from sparsenmf import NMF, InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SHUFFLED = np.random.default_rng(0).permutation(X)


def fed(model, data=SHUFFLED, size=50, form=np.asarray):
    for first in range(0, len(data), size):
        model.partial_fit(form(data[first : first + size]))
    return model


def cost_of(model, beta, data=X):
    found = model.transform(data).astype(float) @ model.components_
    return plain_cost(beta, data.astype(float), np.maximum(found, 1e-9))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("beta", [2, 1.5, 1, 0.5, 0])
def test_one_pass_comes_near_the_whole_fit(beta, form):
    data = SHUFFLED + (beta < 1)
    model = fed(NMF(RANK, beta_loss=beta, random_state=0), data, form=form)
    whole = NMF(RANK, beta_loss=beta, random_state=0).fit(data)
    first = NMF(RANK, beta_loss=beta, random_state=0).fit(data[:50])
    best, reached, begun = (cost_of(each, beta, data) for each in (whole, model, first))
    assert reached < 1.02 * best and reached - best < (begun - best) / 3
    assert model.n_samples_seen_ == len(X)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-3)


def test_it_does_as_well_as_scikit_learn():
    assert cost_of(fed(NMF(RANK, random_state=0)), 2) < cost_of(
        fed(MiniBatchNMF(RANK, random_state=0)), 2
    )


@pytest.mark.parametrize("beta", [2, 1])
@pytest.mark.parametrize("first", [0 * X[:5], X[:1], 1e-6 * X[:1]], ids=["zeros", "one", "faint"])
def test_it_recovers_from_a_poor_first_batch(first, beta):
    model = NMF(RANK, beta_loss=beta, random_state=0).partial_fit(first)
    best = cost_of(NMF(RANK, beta_loss=beta, random_state=0).fit(X), beta)
    assert cost_of(fed(fed(model, size=30), size=30), beta) < 1.1 * best


def test_it_goes_on_from_fit_and_from_a_pickle():
    model = NMF(RANK, random_state=0).fit(SHUFFLED[:800])
    before = cost_of(model, 2)
    model.partial_fit(SHUFFLED[800:810])
    assert cost_of(model, 2) < 1.01 * before  # ten samples do not outweigh 800
    twin = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(fed(twin).components_, fed(model).components_)
    assert model.fit(X[:100]).n_samples_seen_ == 100


@pytest.mark.parametrize("alphas", [(0.02, 0), (0, 0.001), (0.1, 0.1)])
def test_penalties_weigh_as_in_a_fit(alphas):
    def objective(model):
        W, H = model.transform(X), model.components_
        return cost_of(model, 2) + alphas[0] * X.shape[1] * W.sum() + alphas[1] * len(X) * H.sum()

    settings = {"alpha_W": alphas[0], "alpha_H": alphas[1], "l1_ratio": 1, "random_state": 0}
    model = fed(NMF(RANK, **settings), size=100)
    whole = NMF(RANK, init="custom", **settings).fit(X, H=model.components_, W=model.transform(X))
    assert objective(model) < 1.02 * objective(whole)


def test_fixed_atoms_and_preprocessing_stay():
    known = X[[0, 400]] + 1
    model = NMF(RANK, dictionary=known, preprocess="tfidf", random_state=0).partial_fit(
        SHUFFLED[:99]
    )
    scales, learnt = model.factorization_.feature_scales, model.components_[2:].copy()
    fed(model)
    np.testing.assert_array_equal(model.components_[:2], known)
    np.testing.assert_array_equal(model.factorization_.feature_scales, scales)
    assert not np.allclose(model.components_[2:], learnt)


def test_a_bad_batch_is_refused_and_changes_nothing():
    model = fed(NMF(RANK, missing="ignore", random_state=0), SHUFFLED[:100])
    before = pickle.dumps(model)
    for batch, fault in [
        (X[:, 1:], "39 features"),
        (-X, "Negative"),
        (X + np.where(X, 0, np.nan), "missing"),
    ]:
        with pytest.raises(ValueError, match=fault):
            model.partial_fit(batch)
    assert pickle.dumps(model) == before
    assert not hasattr(NMF(RANK, solver="hit"), "partial_fit")
    with pytest.raises(InputError, match="hals and beta"):
        fed(NMF(RANK, constraint=2, max_iter=2))
