"""The digits paper's solvers against plain NumPy, scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.decomposition import non_negative_factorization
from support.plain_problems import assert_near, assert_same_factors, model_of, problem

from benchmarks.plain import digits as plain_digits
from benchmarks.plain.digits import hoyer_sparseness
from sparsenmf import factorize

SOLVERS = ["multiplicative", "opl", "lin_pg", "gpsr_bb", "psop", "scwa"]
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*fits worse"
)


def compare(name, shape, share=5e-4, **options):
    y, a, x = problem(*shape)
    result = factorize(y, shape[2], name, start=(a, x), **options)
    expected = plain_digits.alternate(getattr(plain_digits, name), y, a, x, **options)
    assert_same_factors(result, *expected, share)


@pytest.mark.parametrize("constraint", range(4))
@pytest.mark.parametrize("name", SOLVERS)
def test_matches_plain_numpy_across_blocks_of_samples(name, constraint):
    # Projections magnify float32's rounding, which differs between processors.
    compare(
        name, (37, 1153, 7), 2e-3 if constraint else 5e-4, inner=2, outer=2, constraint=constraint
    )


@pytest.mark.parametrize("constraint", range(4))
@pytest.mark.parametrize("name", SOLVERS)
def test_matches_plain_numpy_at_rank_one(name, constraint):
    compare(name, (5, 41, 1), inner=3, outer=2, constraint=constraint)


@pytest.mark.parametrize("name", SOLVERS)
def test_matches_plain_numpy_across_blocks_of_features(name):
    compare(name, (531, 45, 5), inner=3, outer=1)


@pytest.mark.parametrize("name", SOLVERS)
def test_matches_plain_numpy_over_many_inner_steps(name):
    compare(name, (41, 60, 18), inner=7, outer=1, share=2e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("scwa", {"warm": True}),
        ("gpsr_bb", {"max_step": 0.01}),
        ("psop", {"regularization": 1e-2}),
        ("opl", {"normalize": False}),
        ("opl", {"constraint": 1, "dictionary_sparseness": 0.4, "activation_sparseness": 0.7}),
    ],
)
def test_options_do_what_they_say(name, options):
    compare(name, (23, 70, 6), inner=3, outer=2, **options)


@pytest.mark.parametrize(
    ("peer", "name", "options"),
    [
        ("mu", "multiplicative", {"inner": 4, "outer": 3}),
        ("cd", "scwa", {"inner": 1, "outer": 12, "warm": True}),
    ],
)
def test_matches_scikit_learn(peer, name, options):
    y, a, x = problem(37, 1153, 7)
    result = factorize(y, 7, name, start=(a, x), normalize=False, **options)
    w, h, _ = non_negative_factorization(
        y.T, x.T.copy(), a.T.copy(), 7, init="custom", solver=peer, max_iter=12, tol=0
    )
    assert_same_factors(result, h.T, w.T, 5e-4)


@pytest.mark.parametrize("name", ["lin_pg", "gpsr_bb", "scwa"])
def test_many_inner_steps_reach_the_least_squares_solution(name):
    y, a, x = problem(19, 30, 3)
    result = factorize(y, 3, name, start=(a**4, x), inner=600, outer=1, normalize=False)
    assert_near(result.activations, np.column_stack([nnls(a**4, v)[0] for v in y.T]), 2e-3)


def test_opl_steps_across_the_solution_along_the_vector_of_ones():
    """Twice the reciprocal row sum is the very edge of stability: that error only changes sign."""
    _, a, x = problem(19, 30, 3)
    result = factorize(a @ x, 3, "opl", start=(a, x + 0.01), inner=9, outer=1, normalize=False)
    assert_near(result.activations, x - 0.01, 1e-4)


@pytest.mark.parametrize("constraint", [1, 2, 3])
@pytest.mark.parametrize("name", SOLVERS)
def test_constraints_hold_in_the_result(name, constraint):
    result = factorize(problem(37, 200, 7)[0], 7, name, outer=2, constraint=constraint)
    np.testing.assert_allclose(hoyer_sparseness(result.dictionary), 0.8, atol=1e-5)
    np.testing.assert_allclose(result.dictionary.sum(axis=0), 1, rtol=1e-5)
    if constraint == 1:
        np.testing.assert_allclose(hoyer_sparseness(result.activations.T), 0.5, atol=1e-5)


def test_constraint_three_holds_until_rows_are_rescaled():
    result = factorize(problem(37, 200, 7)[0], 7, "opl", constraint=3, normalize=False)
    np.testing.assert_allclose(hoyer_sparseness(result.activations), 0.5, atol=1e-5)


def test_warm_scwa_descends():
    costs = factorize(problem(37, 200, 7)[0], 7, "scwa", inner=1, outer=20, warm=True).costs
    assert np.all(np.diff(costs) < 0)


@pytest.mark.parametrize("name", SOLVERS)
def test_the_cost_of_a_close_fit_is_not_rounding_noise(name):
    rng = np.random.default_rng(0)
    y = np.outer(rng.random(30), rng.random(80)) + 1e-4 * rng.random((30, 80))
    result = factorize(y, 1, name, outer=30)
    assert result.costs[-1] == pytest.approx(np.sum((y - model_of(result)) ** 2) / 2, rel=1e-2)
