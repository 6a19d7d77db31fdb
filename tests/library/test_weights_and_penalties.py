"""Weights, missing cells and penalties, against the conditions for a minimum and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize, nnls
from scipy.sparse import csr_array
from support.plain_problems import assert_near, model_of, plain_cost, problem

from sparsenmf import NMF, InputError, factorize
from sparsenmf.core.problem import checked_problem

RNG = np.random.default_rng(0)
DATA = problem(20, 60, 3)[0]
GAPS = RNG.random(DATA.shape) < 0.3
WEIGHTS = RNG.uniform(0.2, 3, DATA.shape) * ~GAPS
PENALTIES = {
    "dictionary_l1": 0.05,
    "dictionary_l2": 0.02,
    "activation_l1": 0.01,
    "activation_l2": 0.04,
}


def objective(a, x, beta, weights=1, penalties=None):
    """The cost and its two gradients, by the book."""
    al1, al2, xl1, xl2 = ((penalties or {}).get(name, 0) for name in PENALTIES)
    model = np.maximum(a @ x, 1e-12)
    slopes = weights * (model - DATA) * model ** (beta - 2)
    cost = plain_cost(beta, DATA, model, weights) + al1 * a.sum() + xl1 * x.sum()
    cost += (al2 * np.sum(a**2) + xl2 * np.sum(x**2)) / 2
    return cost, slopes @ x.T + al1 + al2 * a, a.T @ slopes + xl1 + xl2 * x


@pytest.mark.parametrize("beta", [2, 1.5, 1, 0.7, 0.5, 0.2, 0])
@pytest.mark.parametrize(
    ("weights", "penalties"),
    [(None, {}), (WEIGHTS, {}), (None, PENALTIES), (WEIGHTS, PENALTIES)],
    ids=["plain", "weighted", "penalised", "both"],
)
def test_scipy_cannot_improve_on_the_fit(beta, weights, penalties):
    result = factorize(DATA, 3, "beta", weights=weights, beta=beta, iterations=250, **penalties)
    a, x = result.dictionary.astype(float), result.activations.astype(float)

    def flat(values):
        factors = values[: a.size].reshape(a.shape), values[a.size :].reshape(x.shape)
        cost, *slopes = objective(*factors, beta, 1 if weights is None else weights, penalties)
        return cost, np.concatenate([slope.ravel() for slope in slopes])

    start = np.concatenate([a.ravel(), x.ravel()])
    assert result.costs[-1] == pytest.approx(flat(start)[0], rel=1e-3)
    assert (np.diff(result.costs) <= 0).all()
    bounds = [(0, None)] * start.size
    polished = minimize(flat, start, jac=True, bounds=bounds, options={"maxiter": 40})
    assert polished.fun > 0.998 * result.costs[-1]


@pytest.mark.parametrize("beta", [1, 0.5, 0])
def test_beta_passes_plain_updates_in_fewer_passes_when_it_takes_samples_in_parts(beta):
    data, a, x = problem(30, 3000, 4)
    result = factorize(data, 4, "beta", start=(a, x), beta=beta, iterations=10)
    for _ in range(90):  # three times the passes
        x = x * (a.T @ (data * (a @ x) ** (beta - 2))) / (a.T @ (a @ x) ** (beta - 1))
        a = a * ((data * (a @ x) ** (beta - 2)) @ x.T) / ((a @ x) ** (beta - 1) @ x.T)
    assert result.costs[-1] == pytest.approx(plain_cost(beta, data, model_of(result)), rel=1e-3)
    assert result.costs[-1] < plain_cost(beta, data, a @ x)


@pytest.mark.parametrize("options", [{}, {"beta": 1}, {"beta": 0.5}], ids=str)
def test_every_way_of_hiding_cells_agrees_and_predicts_them(options):
    rng = np.random.default_rng(1)
    truth = rng.random((20, 3)) @ rng.random((3, 60))
    fits = [
        factorize(np.ma.array(np.where(GAPS, -99, truth), mask=GAPS), 3, **options),
        factorize(np.where(GAPS, np.nan, truth), 3, missing="ignore", **options),
        factorize(np.where(GAPS, 99, truth), 3, weights=~GAPS, **options),
        factorize(truth, 3, weights=np.ma.array(np.ones_like(truth), mask=GAPS), **options),
    ]
    for fit in fits[1:]:
        np.testing.assert_array_equal(model_of(fit), model_of(fits[0]))
    assert_near(model_of(fits[0]), truth, 0.02)


@pytest.mark.parametrize("beta", [2, 1, 0.5])
def test_sparse_forms_of_gaps_and_weights_give_the_dense_fit(beta):
    data = DATA * (DATA > 0.1)
    holed, settings = np.where(GAPS, np.nan, data), {"beta": beta, "iterations": 4}
    pairs = [
        [factorize(form(holed), 3, missing="ignore", **settings) for form in (np.array, csr_array)],
        [
            factorize(form(data), 3, weights=form(WEIGHTS), **settings)
            for form in (np.array, csr_array)
        ],
    ]
    for dense, sparse in pairs:
        assert_near(model_of(sparse), model_of(dense), 5e-3)
        np.testing.assert_allclose(sparse.costs, dense.costs, rtol=2e-3)


def test_a_table_of_weights_is_matched_by_its_labels():
    data, weights = (pd.DataFrame(cells).add_prefix("s") for cells in (DATA, WEIGHTS))
    turned = weights.iloc[::-1, ::-1]
    np.testing.assert_array_equal(checked_problem(data, turned).weights.cells, np.float32(WEIGHTS))
    model = NMF(3, random_state=0).fit(data)
    assert model.score(data, weights=turned) == model.score(data, weights=WEIGHTS)
    with pytest.raises(InputError, match=r"columns of the weights.*to_numpy"):
        factorize(data, 3, weights=weights.add_prefix("other"))


@pytest.mark.parametrize("fill", [0, 1])
def test_a_sparse_table_stays_sparse_if_it_leaves_out_zeros(fill):
    cells = np.where(GAPS, fill, DATA)
    found = checked_problem(pd.DataFrame(cells).astype(pd.SparseDtype(float, fill))).data
    np.testing.assert_array_equal(found if fill else found.toarray(), np.float32(cells))


@pytest.mark.parametrize("beta", [2, 1])
def test_the_scaling_that_stands_in_for_a_column_of_weights_has_their_cost(beta):
    with pytest.raises(InputError, match="root of their weights for least squares"):
        factorize(csr_array((20_000, 20_000)), 2, weights=np.ones((20_000, 1)))
    weights = np.arange(1.0, 21)[:, None]
    scales = weights ** (1 / beta)
    fit = factorize(DATA * scales, 3, beta=beta, iterations=5)
    weighted = plain_cost(beta, DATA, model_of(fit) / scales, weights)
    assert fit.costs[-1] == pytest.approx(weighted, rel=1e-3)


def test_a_sample_s_weight_counts_as_copies_of_it():
    rng = np.random.default_rng(1)
    counts, (_, a, x) = rng.integers(1, 4, 60), problem(20, 60, 3)
    weighted = factorize(DATA, 3, start=(a, x), weights=1e9 * counts[None], iterations=5)
    copies = DATA.repeat(counts, axis=1), (a, x.repeat(counts, axis=1))
    repeated = factorize(copies[0], 3, "hals", start=copies[1], iterations=5)
    np.testing.assert_allclose(weighted.costs, 1e9 * repeated.costs, rtol=1e-3)


@pytest.mark.parametrize("beta", [2, 1])
def test_a_sample_or_feature_with_no_known_cell_is_modelled_as_zero(beta):
    weights = np.ones_like(DATA)
    weights[4] = weights[:, 7] = 0
    model = model_of(factorize(DATA, 3, weights=weights, beta=beta, iterations=10))
    assert model[4].max() < 1e-6 and model[:, 7].max() < 1e-6


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_penalties_keep_their_meaning_at_any_scale(scale):
    powers = {"dictionary_l1": 1.5, "dictionary_l2": 1, "activation_l1": 1.5, "activation_l2": 1}
    scaled = {name: size * scale ** powers[name] for name, size in PENALTIES.items()}
    plain, other = factorize(DATA, 3, **PENALTIES), factorize(DATA * scale, 3, **scaled)
    assert other.costs[-1] == pytest.approx(plain.costs[-1] * scale**2, rel=1e-3)


def test_l1_makes_its_factor_sparser():
    plain = factorize(DATA, 3, "hals")
    penalised = factorize(DATA, 3, activation_l1=0.3, dictionary_l2=0.3)
    assert np.mean(penalised.activations == 0) > np.mean(plain.activations == 0) + 0.15


def test_the_estimator_encodes_and_scores_the_known_cells():
    X, weights, roots = DATA.T, WEIGHTS.T, np.sqrt(WEIGHTS.T)
    model = NMF(3, random_state=0)
    W = model.fit_transform(X, weights=weights)
    expected = [nnls((model.components_ * r).T, x * r)[0] for x, r in zip(X, roots, strict=True)]
    assert_near(W, expected, 1e-5)
    assert_near(model.transform(X, weights=weights), W, 1e-9)
    squares = np.sum(weights * (X - W @ model.components_) ** 2)
    assert model.reconstruction_err_**2 == pytest.approx(squares, rel=1e-4)
    assert model.score(X, weights=weights) == pytest.approx(-squares / weights.sum(), rel=1e-4)


@pytest.mark.parametrize("beta_loss", [2, 1])
def test_the_estimator_honours_masks_and_nan(beta_loss):
    X, gaps = DATA.T, GAPS.T
    model = NMF(3, beta_loss=beta_loss, missing="ignore", random_state=0)
    expected = model.fit_transform(X, weights=~gaps)
    for holed in (np.where(gaps, np.nan, X), np.ma.array(np.where(gaps, -1, X), mask=gaps)):
        np.testing.assert_array_equal(model.fit_transform(holed), expected)
        np.testing.assert_allclose(model.transform(holed), expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"solver": "kl", "weights": WEIGHTS}, "Use the solver hals or beta"),
        ({"solver": "opl", "data": np.ma.array(DATA, mask=GAPS)}, "Use the solver hals or beta"),
        ({"weights": WEIGHTS.T}, r"shape \(60, 20\) and the data \(20, 60\)"),
        ({"weights": csr_array(WEIGHTS[:1])}, "Give sparse weights the data's shape"),
        ({"weights": np.ones(60)}, "a single row or column"),
        ({"weights": -WEIGHTS}, "weights has negative values"),
        ({"weights": 0 * WEIGHTS}, "No cell"),
        ({"data": np.nan * DATA, "missing": "ignore"}, "No cell"),
        ({"data": np.where(GAPS, np.inf, DATA), "missing": "ignore"}, "non-finite"),
        ({"data": np.where(GAPS, np.nan, DATA)}, "missing='ignore'"),
        ({"data": np.ma.array(DATA, mask=GAPS), "constraint": 2}, "take no weights, missing"),
        ({"activation_l1": -1}, "at least 0"),
    ],
)
def test_bad_input_names_the_fix(arguments, message):
    with pytest.raises(InputError, match=message):
        factorize(**{"data": DATA, "rank": 3} | arguments)
