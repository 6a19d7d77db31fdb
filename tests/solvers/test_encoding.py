"""Activations for a fixed dictionary, against SciPy and plain NumPy."""

import numpy as np
import pytest
from scipy.optimize import nnls
from support import plain_piano
from support.plain_problems import assert_near, plain_cost, problem

from sparsenmf import InputError, factorize
from sparsenmf.core.encoding import encode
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
    x = by_sample(lambda s: plain_piano.greedy_hellinger(s, ATOMS / SUMS, 3, 5) / SUMS)
    assert_near(encode(DATA, ATOMS, "hsc", max_atoms=3), x, 1e-4)


def test_nmf_l0_matches_plain_matching_pursuit():
    x = by_sample(lambda s: plain_piano.matching_pursuit(s, ATOMS / LENGTHS, 4) / LENGTHS)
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
