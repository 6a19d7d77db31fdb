"""A useless fit or an idle setting gets a warning, and the fix that it names works."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from support.plain_problems import model_of

from sparsenmf import NMF, factorize

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DIGITS = load_digits().data[:300].T
SMOOTH = 5 + np.random.default_rng(0).random((40, 60))


def share(result, data):
    return np.linalg.norm(data - model_of(result)) / np.linalg.norm(data)


def hoyer(rows):
    root = np.sqrt(rows.shape[1])
    return (root - rows.sum(axis=1) / np.linalg.norm(rows, axis=1)) / (root - 1)


@pytest.mark.parametrize("options", [{"solver": "itakura_saito"}, {"beta": 0}])
def test_itakura_saito_warns_of_zeros_and_of_nothing_else(options):
    with pytest.warns(UserWarning, match="has zeros.*constant.*beta=0.5"):
        factorize(DIGITS, 16, iterations=20, **options)
    assert share(factorize(DIGITS + 1, 16, **options), DIGITS + 1) < 0.45
    assert share(factorize(DIGITS, 16, beta=0.5, iterations=20), DIGITS) < 0.45


def test_a_fit_is_poor_only_if_its_own_cost_says_so():
    time = np.arange(2**14) / 8000
    notes = [np.sin(1382 * k * time) * np.exp(3 * (k / 2 - time)) * (time > k / 2) for k in (1, 2)]
    frames = (sum(notes) + np.sin(999 * time)).reshape(-1, 256)
    power = abs(np.fft.rfft(frames * np.hanning(256))).T ** 2
    assert share(factorize(power, 3, beta=0, search=False), power) > 1
    with pytest.warns(UserWarning, match="worse than the mean"):
        factorize(1e4 + DIGITS, 4, "itakura_saito", iterations=2)


def test_a_fit_worse_than_the_mean_warns_with_both_figures():
    with pytest.warns(UserWarning, match="worse than the mean.*Lower dictionary_sp") as caught:
        result = factorize(SMOOTH, 3, "gpsr_bb", constraint=2)
    of_mean = np.linalg.norm(SMOOTH.T - SMOOTH.mean(axis=1)) / np.linalg.norm(SMOOTH)
    expected = f"{share(result, SMOOTH):.0%} of the data's norm, against {of_mean:.0%}"
    assert expected in str(caught[0].message)
    with pytest.warns(UserWarning, match="Lower the penalties"):
        NMF(3, alpha_W=100).fit(SMOOTH)
    factorize(SMOOTH, 1, "hals")


@pytest.mark.parametrize("name", ["dictionary_sparseness", "activation_sparseness"])
def test_a_sparseness_without_its_constraint_warns(name):
    with pytest.warns(UserWarning, match=f"{name} has no effect.*Add constraint="):
        factorize(DIGITS, 8, "opl", **{name: 0.6})
    with pytest.warns(UserWarning, match=f"{name} has no effect.*Add constraint="):
        NMF(8, **{name: 0.6}, random_state=0).fit(DIGITS.T)


def test_the_estimator_keeps_activation_sparseness_or_says_why_not():
    model = NMF(
        16, solver="opl", constraint=3, activation_sparseness=0.7, dictionary_sparseness=0.5
    )
    np.testing.assert_allclose(hoyer(model.fit_transform(DIGITS.T)), 0.7, atol=1e-4)
    model.set_params(constraint=1, activation_sparseness=0.3)
    with pytest.warns(UserWarning, match="Use constraint=3"):
        model.fit_transform(DIGITS.T)


def test_an_idle_sparseness_warns_beside_one_that_acts():
    with pytest.warns(UserWarning, match="activation_sparseness has no effect under constraint=2"):
        NMF(
            6, constraint=2, dictionary_sparseness=0.6, activation_sparseness=0.95, random_state=0
        ).fit(DIGITS.T)


def test_a_result_s_own_options_can_be_passed_again_without_a_warning():
    first = factorize(DIGITS, 8, "scwa")
    np.testing.assert_array_equal(factorize(DIGITS, 8, "scwa", **first.options).costs, first.costs)


def test_atoms_that_a_penalty_empties_are_counted():
    blocks = np.kron(np.diag([10, 10, 0.1]), np.ones((5, 8)))
    with pytest.warns(UserWarning, match="1 of the 3 atoms ended empty"):
        factorize(blocks, 3, start="nndsvd", dictionary_l1=1, activation_l1=1)
    factorize(blocks, 3, start="nndsvd", dictionary_l1=0.01, activation_l1=0.01)


@pytest.mark.parametrize(
    ("solver", "options", "fix"),
    [
        ("gpsr_bb", {"constraint": 2, "dictionary_sparseness": 0.99, "outer": 2}, "raise the rank"),
        ("min_volume", {"volume": 1e6}, "Lower the option volume"),
    ],
)
def test_the_fix_for_a_poor_fit_suits_its_solver(solver, options, fix):
    data = np.random.default_rng(0).gamma(1, size=(30, 3)) @ np.eye(3).repeat(9, axis=1)
    with pytest.warns(UserWarning, match=rf"worse than the mean.*{fix}\.$"):
        factorize(data + 1, 3, solver, **options)
