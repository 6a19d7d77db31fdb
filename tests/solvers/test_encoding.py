"""Activations for a fixed dictionary, against SciPy and plain NumPy."""

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.sparse import csc_array
from support.encoding import encode
from support.plain_problems import assert_near, plain_cost, problem

from benchmarks.plain import greedy
from benchmarks.plain import piano as plain_piano
from sparsenmf import InputError, factorize
from sparsenmf.solvers import find_solver

DATA, ATOMS, _ = problem(37, 401, 7)
ATOMS = ATOMS**4
SUMS, LENGTHS = ATOMS.sum(axis=0), np.linalg.norm(ATOMS, axis=0)
FLAT = np.outer(1 / SUMS, DATA.sum(axis=0)) / 7  # every atom takes an equal share of a sample


def by_sample(code):
    return np.column_stack([code(sample) for sample in DATA.T])


@pytest.mark.parametrize("name", ["multiplicative", "psop"])
def test_euclidean_solvers_give_non_negative_least_squares(name):
    assert_near(encode(DATA, ATOMS, name), by_sample(lambda y: nnls(ATOMS, y)[0]), 1e-9)


def test_more_atoms_than_features_still_give_the_best_fit():
    data, atoms = DATA[:5, :30], ATOMS[:5]
    residuals = np.linalg.norm(data - atoms @ encode(data, atoms, "scwa"), axis=0)
    assert_near(residuals, [nnls(atoms, y)[1] for y in data.T], 1e-6)


@pytest.mark.parametrize(("name", "beta"), [("kl", 1), ("itakura_saito", 0), ("supervised", 0.5)])
def test_beta_divergences_match_plain_updates(name, beta):
    x = FLAT
    for _ in range(15):
        x = plain_piano.beta_update(DATA, ATOMS, x, beta)
    assert_near(encode(DATA, ATOMS, name, iterations=15), x, 1e-4)


def test_hit_matches_plain_sweeps_after_its_warm_up():
    x = FLAT
    for _ in range(10):
        x = plain_piano.hellinger_update(DATA, ATOMS, x)
    assert_near(encode(DATA, ATOMS, "hellinger", iterations=10), x, 1e-4)
    for _ in range(4):
        x = plain_piano.newton_sweep(DATA, ATOMS, x, "hellinger")
        x = plain_piano.hard_threshold(DATA, ATOMS, x, 0.02, keep_best=True)
    assert_near(encode(DATA, ATOMS, "hit", warmup=10, iterations=2), x, 1e-3)


def test_hsc_matches_plain_greedy_coding():
    x = greedy.hsc_codes(DATA, ATOMS / SUMS, 3, 5) / SUMS[:, None]
    assert_near(encode(DATA, ATOMS, "hsc", max_atoms=3), x, 1e-4)


def test_nmf_l0_matches_plain_matching_pursuit():
    x = greedy.pursuit_codes(DATA, ATOMS / LENGTHS, 4) / LENGTHS[:, None]
    assert_near(encode(DATA, ATOMS, "nmf_l0", max_atoms=4), x, 1e-4)


@pytest.mark.parametrize("name", ["kl_cd", "hellinger_cd", "harmonic"])
def test_other_solvers_recover_exact_activations(name):
    truth = problem(37, 20, 7)[2]
    assert_near(encode(ATOMS @ truth, ATOMS, name), truth, 0.1)


@pytest.mark.parametrize("name", ["opl", "kl", "hsc"])
@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_factorize_holds_a_given_dictionary_fixed(name, scale):
    result = factorize(DATA * scale, 7, name, dictionary=ATOMS / scale)
    np.testing.assert_allclose(result.dictionary, ATOMS / scale, rtol=1e-6)
    assert_near(result.activations, encode(DATA, ATOMS, name) * scale**2, 1e-4)
    model = ATOMS / scale @ result.activations
    cost = plain_cost(find_solver(name).cost, DATA * scale, model)
    np.testing.assert_allclose(result.costs, [cost], rtol=1e-4)


def test_a_dictionary_of_zeros_gives_zeros():
    assert not encode(DATA, 0 * ATOMS, "kl").any()


def test_a_dictionary_of_another_length_is_named():
    with pytest.raises(InputError, match="dictionary has 36 features and the data 37"):
        encode(DATA, ATOMS[1:], "kl")


def alike_atoms_and_counts():
    rng = np.random.default_rng(0)
    atoms = rng.gamma(2, size=(96, 1)) * rng.uniform(0.8, 1.2, (96, 12))
    truth = rng.gamma(0.5, 1e5, (12, 6)) * (rng.random((12, 6)) < 0.6)
    return rng.poisson(atoms @ truth).astype(np.float32), atoms.astype(np.float32)


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize(
    ("cost", "options"),
    [
        *((beta, {"beta": beta}) for beta in (1, 1.5, 0.7, 0.5, 0)),
        ("kl", {"solver": "kl"}),
        ("hellinger", {"solver": "hellinger"}),
    ],
    ids=str,
)
def test_each_sample_is_encoded_to_its_minimum_among_alike_atoms(cost, options, form):
    data, atoms = alike_atoms_and_counts()
    found = factorize(form(data), 12, dictionary=atoms, **options).activations
    beta, atoms = {"kl": 1, "hellinger": 1}.get(cost, cost), atoms.astype(float)
    for sample, codes in zip(data.T.astype(float), found.T, strict=True):
        # With so many counts, least squares under the divergence's curvature is nearly exact.
        roots = sample ** (beta / 2 - 1)
        rival = nnls(atoms * roots[:, None], sample * roots)[0]
        costs = [plain_cost(cost, sample, atoms @ each) for each in (codes, rival)]
        assert costs[0] <= 1.0001 * costs[1]


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize("beta", [1, 1.5])
def test_an_encoding_under_weights_and_penalties_has_no_slope_left(beta, form):
    rng = np.random.default_rng(1)
    data = (DATA * (DATA > 0.1))[:, :40].astype(np.float32)
    weights = (rng.uniform(0.5, 2, data.shape) * (rng.random(data.shape) < 0.8)).astype(np.float32)
    how = {"beta": beta, "activation_l1": 0.1, "activation_l2": 0.2, "weights": form(weights)}
    codes = factorize(form(data), 7, dictionary=ATOMS, **how).activations
    model = np.maximum(ATOMS @ codes, 1e-30)
    slopes = ATOMS.T @ (weights * (model - data) * model ** (beta - 2)) + 0.1 + 0.2 * codes
    assert slopes.min() > -1e-4 and abs(slopes[codes > 0]).max() < 1e-4
