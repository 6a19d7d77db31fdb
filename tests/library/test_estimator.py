import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sparsenmf import NMF, InputError, factorize
from sparsenmf.solvers import find_solver, solver_names

SOLVERS = [name for name in solver_names() if not find_solver(name).labelled]
RNG = np.random.default_rng(0)
ATOMS = RNG.integers(1, 9, (4, 12)) * (RNG.random((4, 12)) < 0.6) + 1
X = (RNG.integers(0, 5, (60, 4)) @ ATOMS + RNG.integers(1, 3, (60, 12))).astype(float)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of fits that are short on purpose


def quick(solver, n_components=4, **parameters):
    """A model with a short schedule, where the solver has the usual options for one."""
    known = find_solver(solver).options
    short = {name: 4 for name in ("iterations", "warmup", "outer") if name in known}
    return NMF(n_components, solver=solver, random_state=0, **(short | parameters))


def relative_error(model, data):
    return np.linalg.norm(data - model.inverse_transform(model.transform(data))) / np.linalg.norm(
        data
    )


@pytest.mark.parametrize("model", [NMF(), *(quick(name, 2) for name in SOLVERS)], ids=repr)
def test_scikit_learn_checks(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("solver", SOLVERS)
def test_learns_what_factorize_learns(solver):
    model = NMF(4, solver=solver, random_state=3).fit(X)
    result = factorize(X.T, 4, solver, 3)
    np.testing.assert_array_equal(model.components_, result.dictionary.T)
    np.testing.assert_array_equal(model.costs_, result.costs)
    assert model.reconstruction_err_ == pytest.approx(relative_error(model, X) * np.linalg.norm(X))


@pytest.mark.parametrize(
    "model",
    [*map(quick, SOLVERS), *(quick("lin_pg", constraint=number) for number in (1, 2, 3))],
    ids=repr,
)
def test_an_encoding_does_not_depend_on_its_batch(model):
    together = model.fit_transform(X)
    np.testing.assert_allclose(clone(model).fit(X).transform(X), together, rtol=1e-7)
    among_strangers = model.transform(np.vstack([X[:3], 1e6 * X[3:6], np.zeros(12)]))
    for rows in (model.transform(X[:1]), among_strangers[:3]):
        np.testing.assert_allclose(rows, together[: len(rows)], rtol=1e-6, atol=1e-9)
    assert not among_strangers[-1].any()


@pytest.mark.parametrize("solver", SOLVERS)
def test_scaled_data_fits_as_well(solver):
    errors = [
        relative_error(NMF(4, solver=solver, random_state=0).fit(scale * X), scale * X)
        for scale in (1, 1e-12, 1e12)
    ]
    assert max(errors) < 1.1 * errors[0] < 0.3


def read_only(matrix):
    matrix = matrix.astype(float)
    matrix.flags.writeable = False
    return matrix


FORMS = [
    lambda matrix: matrix.astype(np.uint8),
    lambda matrix: matrix.astype(np.float32),
    lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2],
    read_only,
    scipy.sparse.csc_matrix,
    scipy.sparse.coo_array,
]


@pytest.mark.parametrize("solver", ["opl", "kl", "hit"])
def test_any_form_of_data_with_any_form_of_dictionary(solver):
    expected = NMF(solver=solver, dictionary=ATOMS).fit_transform(X)
    learnt = quick(solver).fit(X).components_
    for data in (form(X) for form in FORMS):
        np.testing.assert_allclose(quick(solver).fit(data).components_, learnt, atol=1e-4)
        for dictionary in (form(ATOMS) for form in FORMS):
            found = NMF(solver=solver, dictionary=dictionary).fit_transform(data)
            np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_a_fixed_dictionary_gives_non_negative_least_squares():
    model = NMF(dictionary=ATOMS).fit(X[:1])
    np.testing.assert_array_equal(model.components_, ATOMS)
    expected = [scipy.optimize.nnls(ATOMS.T, row)[0] for row in X]
    np.testing.assert_allclose(model.transform(X), expected, atol=1e-5)
    assert model.score(X) == pytest.approx(-np.mean((X - expected @ ATOMS) ** 2))


def test_starts():
    W, H = np.ones((60, 4)), ATOMS.astype(float)
    model = quick("kl", init="custom").fit(X, W=W, H=H)
    result = factorize(X.T, 4, "kl", start=(H.T, W.T), iterations=4)
    np.testing.assert_array_equal(model.components_, result.dictionary.T)
    assert (W == 1).all() and (H == ATOMS).all()
    at_random = quick("kl").fit(X).costs_[-1]
    assert quick("kl", None, init="custom").fit(X, H=H).costs_[-1] < at_random
    result = factorize(X.T, 4, "kl", start="nndsvd", iterations=4)
    np.testing.assert_array_equal(quick("kl", init="nndsvd").fit(X).costs_, result.costs)


def test_tolerance_callback_and_progress(capsys):
    seen = []

    def watch(iteration, cost, W, H):
        seen.append((iteration, cost, W.shape, H.shape))

    model = quick("kl", iterations=999, tol=0.01, callback=watch, verbose=True).fit(X)
    assert 1 < model.n_iter_ < 999
    assert seen == [(i + 1, cost, (60, 4), (4, 12)) for i, cost in enumerate(model.costs_)]
    assert f"{model.n_iter_}/999" in capsys.readouterr().err


def test_options_are_parameters():
    model = NMF(4, solver="opl", inner=3, outer=4)
    assert "outer=4" in repr(model) and "outer" in model._repr_html_()
    assert clone(model).fit(X).n_iter_ == model.outer == 4
    model.outer = 2
    assert pickle.loads(pickle.dumps(model)).fit(X).n_iter_ == 2
    model.set_params(solver="hit", iterations=3, inner=None, outer=None)
    assert clone(model).fit(X).n_iter_ == 3


def test_grid_search_reaches_options_inside_a_pipeline():
    pipeline = make_pipeline(NMF(4, random_state=0), KNeighborsClassifier(1))
    grid = [
        {"nmf__solver": ["kl"], "nmf__iterations": [3]},
        {"nmf__solver": ["opl"], "nmf__outer": [3], "nmf__constraint": [0, 2]},
    ]
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, X[:, 0] > X[:, 1])
    assert search.best_estimator_[0].n_iter_ == 3
    alone = GridSearchCV(NMF(random_state=0), {"n_components": [1, 4]}, cv=2).fit(X)
    assert alone.best_params_ == {"n_components": 4}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (NMF(2, solver="hit", iteratoins=3), "Did you mean 'iterations'"),
        (NMF(2, solver="hit", iteratoins=None), "Did you mean 'iterations'"),
        (NMF(2, solver="hit", inner=3), "Unknown hit option 'inner'"),
        (NMF(2, solver="hit", iterations=0), "at least 1"),
        (NMF(2, solver="harmonic"), "piano keys"),
        (NMF(2, init="nndsdv"), "Did you mean 'nndsvd'"),
        (NMF(2, init="custom"), "H="),
        (NMF(0), "n_components"),
        (NMF(dictionary=ATOMS.T), "one atom a row"),
        (NMF(dictionary=-ATOMS), "negative"),
    ],
)
def test_bad_parameters_are_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(X)


def test_set_params_refuses_a_misspelt_name_at_once():
    with pytest.raises(ValueError, match="Did you mean 'n_components'"):
        NMF().set_params(n_component=3)


def test_pandas_names_are_kept():
    frame = pd.DataFrame(X, index=range(100, 160), columns=list("abcdefghijkl"))
    model = quick("kl", 2).set_output(transform="pandas")
    result = model.fit_transform(frame)
    assert list(model.feature_names_in_) == list(frame)
    assert list(result) == ["nmf0", "nmf1"] and result.index.equals(frame.index)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame[frame.columns[::-1]])


def test_serves_librosa():
    from librosa.decompose import decompose

    atoms, activations = decompose(X.T, transformer=NMF(4, solver="hit", random_state=0), sort=True)
    assert np.linalg.norm(X.T - atoms @ activations) < 0.2 * np.linalg.norm(X)


def test_running_out_of_iterations_warns_and_an_unused_cap_costs_nothing():
    X = np.random.default_rng(0).random((30, 8))
    with pytest.warns(ConvergenceWarning, match="Raise its option iterations"):
        NMF(3, solver="kl", iterations=3, tol=1e-9, random_state=0).fit(X)
    capped = NMF(3, solver="kl", iterations=10**9, tol=1e-2, random_state=0)
    usual = NMF(3, solver="kl", tol=1e-2, random_state=0)
    np.testing.assert_array_equal(capped.fit_transform(X), usual.fit_transform(X))
