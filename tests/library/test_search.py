"""The search for a lower minimum, its two halves, and the start under KL."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from sklearn.datasets import load_digits
from support.plain_problems import assert_near, model_of, plain_cost

from sparsenmf import NMF, factorize
from sparsenmf.core.exchange import narrowed
from sparsenmf.core.starts import random_start
from sparsenmf.objectives.costs import find_cost

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "error::RuntimeWarning", "ignore:The data looks like raw counts"
)


def texts(seed=0):
    """Short texts on more topics than the fits have atoms, so that there are many minima."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(300, 0.03), 20)
    return rng.multinomial(rng.integers(20, 80, 250), topics[rng.integers(20, size=250)]).T


TEXTS = texts()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("beta", [2, 1])
def test_ten_blocks_are_all_found(beta, form):
    rng = np.random.default_rng(0)
    blocks = block_diag(*(np.outer(rng.random(8) + 0.1, rng.random(12) + 0.1) for _ in range(10)))
    for seed in range(5):
        assert_near(model_of(factorize(form(blocks), 10, seed=seed, beta=beta)), blocks, 0.01)


@pytest.mark.parametrize("seed", range(5))
def test_one_huge_cell_gets_an_atom_and_the_rest_is_still_fitted(seed):
    rng = np.random.default_rng(0)
    data = rng.random((100, 5)) @ rng.random((5, 200))
    data[3, 7] = 9999
    assert np.linalg.norm(data - model_of(factorize(data, 6, seed=seed))) < 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"beta": 1},
        {"activation_l1": 0.05},
        {"dictionary_l2": 0.5, "activation_l1": 0.5},
        {"weights": np.random.default_rng(0).uniform(0.5, 2, TEXTS.shape)},
    ],
    ids=lambda options: " ".join(options),
)
def test_the_costs_show_the_first_descent_and_then_each_kept_move(options):
    seen = []

    def keep(iteration, cost, dictionary, activations):
        seen.append((iteration, cost, dictionary.copy(), activations.copy()))

    quick = factorize(TEXTS, 8, search=False, **options)
    result = factorize(TEXTS, 8, callback=keep, **options)
    first = len(quick.costs)
    np.testing.assert_array_equal(result.costs[:first], quick.costs)
    assert len(result.costs) > first and (np.diff(result.costs[first - 1 :]) < 0).all()
    assert [state[:2] for state in seen] == list(enumerate(result.costs, 1))
    np.testing.assert_array_equal(seen[-1][2], result.dictionary)
    for _, cost, a, x in seen[first:]:
        assert a.shape == (300, 8)
        fit = plain_cost(options.get("beta", 2), TEXTS, a @ x + 1e-12, options.get("weights", 1))
        fit += options.get("activation_l1", 0) * x.sum()
        fit += options.get("dictionary_l2", 0) * np.sum(a**2) / 2
        assert cost == pytest.approx(fit, rel=1e-3)


@pytest.mark.parametrize("beta", [2, 1])
def test_the_search_matches_the_best_of_many_quick_fits(beta):
    data = csr_array(TEXTS)
    quick = factorize(data, 8, beta=beta, search=False, restarts=20).restart_costs
    searched = [factorize(data, 8, seed=seed, beta=beta).costs[-1] for seed in range(3)]
    assert np.median(searched) < 1.001 * quick.min() < np.median(quick)


def test_arrays_as_a_start_and_a_count_that_cuts_short_get_no_search():
    data = TEXTS.astype(np.float32)
    quick = factorize(data, 8, search=False).costs
    given = factorize(data, 8, start=random_start(data, 8, 0))
    np.testing.assert_array_equal(given.costs, quick)
    np.testing.assert_array_equal(factorize(data, 8, iterations=5).costs, quick[:5])
    assert len(factorize(data, 8, iterations=len(quick) + 1).costs) == len(quick) + 1


@pytest.mark.parametrize("shape", [(1, 5), (5, 1), (2, 2), (3, 40)])
@pytest.mark.parametrize("beta", [2, 1, 0.5])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tiny_and_empty_problems_survive(shape, beta):
    for data in (np.random.default_rng(0).random(shape), np.zeros(shape), np.eye(*shape)):
        assert np.isfinite(model_of(factorize(data, 2, beta=beta))).all()


def test_under_least_squares_a_merge_is_the_best_atom_for_the_cheapest_pair():
    rng = np.random.default_rng(0)
    a, x = (rng.random(shape, np.float32) ** 3 for shape in ((9, 4), (4, 12)))
    pairs = [[i, j] for i in range(4) for j in range(i)]
    least = min(np.linalg.svd(a[:, pair] @ x[pair])[1][1] for pair in pairs)
    merged = narrowed(find_cost(2), (a.copy(order="F"), x.copy()), 3)
    assert np.linalg.norm(a @ x - np.matmul(*merged)) == pytest.approx(least, rel=1e-3)


def test_under_kl_a_merge_keeps_the_model_s_sums():
    rng = np.random.default_rng(0)
    a, x = (rng.random(shape, np.float32) for shape in ((9, 5), (5, 12)))
    model = np.matmul(*narrowed(find_cost(1), (a.copy(order="F"), x.copy()), 2))
    for axis in (0, 1):
        np.testing.assert_allclose(model.sum(axis), (a @ x).sum(axis), rtol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_well_filled_data_starts_kl_from_least_squares(form):
    data = form(load_digits().data[:300].T + 8)
    started, plain = (
        factorize(data, 10, beta=1, search=False, tolerance=share).costs for share in (None, 1e-4)
    )
    assert started[0] < plain[5] and started[0] < 1.05 * started[-1]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("beta_loss", [2, 1])
def test_fit_transform_goes_on_from_the_fit_and_equals_transform(beta_loss, form, monkeypatch):
    X, model = form(TEXTS.T.astype(float)), NMF(8, beta_loss=beta_loss, random_state=0)
    with monkeypatch.context() as patch:
        patch.delattr("sparsenmf.loops.beta_updates.encode")
        together = model.fit_transform(X)
    np.testing.assert_allclose(model.transform(X), together, atol=1e-6 * together.max())
