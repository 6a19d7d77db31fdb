"""Code written for scikit-learn's NMF runs, and lowers the objective that its docs state."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.sparse
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning
from support.plain_problems import plain_cost

from sparsenmf import NMF, InputError

RNG = np.random.default_rng(0)
X = RNG.poisson(RNG.gamma(0.5, size=(90, 4)) @ RNG.gamma(0.5, 10, size=(4, 25))) + 1.0
BETAS = {"frobenius": 2, "kullback-leibler": 1, "itakura-saito": 0}


def objective(W, H, beta_loss=2, alpha_W=0, alpha_H="same", l1_ratio=0, **_):
    def penalty(factor):
        return l1_ratio * factor.sum() + (1 - l1_ratio) * np.sum(factor**2) / 2

    on_H = alpha_W if alpha_H == "same" else alpha_H
    fit = plain_cost(BETAS.get(beta_loss, beta_loss), X, W @ H)
    return fit + alpha_W * X.shape[1] * penalty(W) + on_H * X.shape[0] * penalty(H)


def test_every_parameter_of_theirs_is_explicit_and_typed():
    ours = inspect.signature(NMF).parameters
    for name in decomposition.NMF().get_params():
        assert ours[name].annotation is not inspect.Parameter.empty
    model = NMF(**decomposition.NMF().get_params() | {"max_iter": 2, "tol": 0}).fit(X)
    assert (model.n_components_, model.n_iter_) == (25, 2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "cd"},
        {"solver": "cd", "alpha_W": 0.1, "shuffle": True},
        {"solver": "cd", "alpha_W": 0.3, "alpha_H": 0.02, "l1_ratio": 1},
        {"solver": "mu", "alpha_W": 0.05, "l1_ratio": 0.5},
        {"solver": "mu", "beta_loss": "kullback-leibler"},
        {"solver": "mu", "beta_loss": 1, "alpha_W": 0.02, "alpha_H": 0.01, "l1_ratio": 0.5},
        {"solver": "mu", "beta_loss": 1.5, "alpha_W": 0.02, "l1_ratio": 1},
        {"solver": "mu", "beta_loss": 0.5},
        {"solver": "mu", "beta_loss": "itakura-saito", "alpha_W": 0.001},
    ],
    ids=str,
)
def test_both_end_at_the_same_minimum(settings):
    ours = NMF(4, init="nndsvda", tol=1e-7, random_state=0, **settings)
    W, H = ours.fit_transform(X), ours.components_
    reached = objective(W, H, **settings)
    assert ours.costs_[-1] == pytest.approx(reached, rel=1e-3)

    # scikit-learn finds nothing to gain from there, and does no better from its own start.
    theirs = decomposition.NMF(4, init="custom", tol=0, max_iter=100, **settings)
    onward = objective(
        theirs.fit_transform(X, W=W.copy(), H=H.copy()), theirs.components_, **settings
    )
    assert onward == pytest.approx(reached, rel=1e-3)
    assert ours.reconstruction_err_ == pytest.approx(theirs.reconstruction_err_, rel=2e-3)
    theirs.set_params(init="nndsvda", max_iter=400, random_state=0)
    assert reached < 1.005 * objective(theirs.fit_transform(X), theirs.components_, **settings)


@pytest.mark.parametrize("seed", range(3))
def test_l1_keeps_the_atoms_of_the_default_start(seed):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(1000, 0.02), 10)
    texts = rng.multinomial(40, topics[rng.integers(10, size=600)]).astype(float)
    texts /= np.linalg.norm(texts, axis=1, keepdims=True)
    found = []
    for kind in (NMF, decomposition.NMF):
        model = kind(10, alpha_W=2e-4, l1_ratio=1, random_state=seed)
        W, H = model.fit_transform(texts), model.components_
        assert H.any(axis=1).all()
        found.append(np.sum((texts - W @ H) ** 2) / 2 + 2e-4 * (1000 * W.sum() + 600 * H.sum()))
    assert found[0] < 1.02 * found[1]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
def test_nan_is_refused_with_the_setting_that_allows_it(form):
    with pytest.raises(InputError, match="missing='ignore'"):
        NMF(2).fit(form(np.where(X == 1, np.nan, X)))


@pytest.mark.parametrize("init", [None, "random", "nndsvd", "nndsvda", "nndsvdar"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
def test_each_init_fits_as_well_as_theirs(init, form):
    theirs = decomposition.NMF(4, max_iter=2000, random_state=0).fit(X)
    ours = NMF(4, init=init, random_state=0).fit(form(X))
    assert ours.reconstruction_err_ < 1.005 * theirs.reconstruction_err_


def test_auto_takes_the_rank_from_a_custom_start():
    rng = np.random.default_rng(1)
    W, H = rng.random((90, 3)), rng.random((3, 25))
    assert NMF("auto", init="custom").fit_transform(X, W=W, H=H).shape == (90, 3)
    with pytest.warns(RuntimeWarning, match="init='custom'"):
        assert NMF(2).fit_transform(X, W=W, H=H).shape == (90, 2)


@pytest.mark.parametrize("solver", [None, "mu", "kl", "opl"])
def test_max_iter_caps_any_solver(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert NMF(4, solver=solver, max_iter=2, tol=1e-9, random_state=0).fit(X).n_iter_ == 2


def test_the_default_keeps_atoms_of_unit_sum_and_the_digit_paper_s_options():
    np.testing.assert_allclose(NMF(4).fit(X).components_.sum(axis=1), 1, rtol=1e-5)
    named = NMF(4, solver="scwa", warm=True, outer=3, random_state=0).fit(X)
    unnamed = NMF(4, outer=3, tol=0, random_state=0).fit(X)
    np.testing.assert_array_equal(unnamed.components_, named.components_)


def test_a_pickle_keeps_the_new_parameters():
    model = NMF(4, beta_loss=1, alpha_W=0.01, n_init=2, max_iter=5, tol=0).fit(X)
    again = pickle.loads(pickle.dumps(model))
    assert again.get_params() == model.get_params()
    np.testing.assert_array_equal(again.transform(X), model.transform(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"beta_loss": "kl"}, "Choose from: frobenius"),
        ({"beta_loss": 3}, "beta_loss must be a number from 0 to 2"),
        ({"beta_loss": 1, "solver": "hals"}, "another cost"),
        ({"beta_loss": 1, "constraint": 2}, "penalties or beta. Leave out one"),
        ({"alpha_W": 0.1, "constraint": 2}, "penalties or beta. Leave out one"),
        ({"init": np.ones((2, 25))}, "set init='custom'"),
        ({"beta_loss": 1, "beta": 0.5}, "Give only one"),
        ({"alpha_W": -1}, "alpha_W must be a number of at least 0"),
        ({"alpha_H": "equal"}, "alpha_H must be a number"),
        ({"alpha_W": 1, "solver": "kl"}, "Use the solver hals or beta"),
        ({"l1_ratio": 2}, "l1_ratio must be a number from 0 to 1"),
        ({"max_iter": 0}, "max_iter must be a whole number"),
        ({"max_iter": 5, "iterations": 5}, "set twice"),
        ({"n_init": 0}, "n_init must be a whole number"),
        ({"missing": "drop"}, "Choose from: error, ignore"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        NMF(2, **settings).fit(X)
