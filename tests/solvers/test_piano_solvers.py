"""The piano paper's solvers against plain NumPy and scikit-learn."""

import numpy as np
import pytest
from sklearn.decomposition import non_negative_factorization
from support.plain_problems import assert_near, assert_same_factors, model_of, problem

from benchmarks.plain import greedy
from benchmarks.plain import piano as plain_piano
from sparsenmf import InputError, factorize
from sparsenmf.loops.divergence import scale_factor

SHAPES = [(37, 1153, 7), (5, 41, 1), (131, 50, 35)]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def both(name, shape, **options):
    s, a, x = problem(*shape)
    result = factorize(s, shape[2], name, start=(a, x), **options)
    return result, *getattr(greedy if name in ("hsc", "nmf_l0") else plain_piano, name)(
        s, a, x, **options
    )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("name", ["hellinger", "kl", "itakura_saito", "supervised"])
def test_multiplicative_updates_match_plain_numpy(name, shape):
    assert_same_factors(*both(name, shape, iterations=10), 1e-4)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("name", ["kl_cd", "hellinger_cd", "hit"])
def test_newton_sweeps_match_plain_numpy(name, shape):
    assert_same_factors(*both(name, shape, iterations=2, warmup=10), 1e-3)


@pytest.mark.parametrize("shape", [(37, 2101, 7), *SHAPES[1:]], ids=str)
@pytest.mark.parametrize(("name", "options"), [("hsc", {"warmup": 10}), ("nmf_l0", {})])
def test_greedy_solvers_match_plain_numpy(name, options, shape):
    assert_same_factors(*both(name, shape, iterations=1, **options), 1e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hit", {"warmup": 20, "delta": 0.1}),
        ("hit", {"warmup": 20, "delta": 0.9}),
        ("hit", {"warmup": 20, "delta": 0.3, "keep_best": False}),
        ("hellinger_cd", {"warmup": 0}),
        ("hsc", {"warmup": 20, "max_atoms": 2, "refits": 2}),
        ("nmf_l0", {"max_atoms": 2, "updates": 3}),
    ],
)
def test_options_do_what_they_say(name, options):
    assert_same_factors(*both(name, (23, 70, 6), iterations=3, **options), 1e-3)


@pytest.mark.parametrize(("name", "beta"), [("kl", 1), ("itakura_saito", 0)])
def test_matches_scikit_learn(name, beta):
    s, a, x = problem(37, 1153, 7)
    result = factorize(s, 7, name, start=(a, x), iterations=20)
    w, h, _ = non_negative_factorization(
        s, a, x, 7, init="custom", solver="mu", beta_loss=beta, max_iter=20, tol=0
    )
    assert_same_factors(result, w, h, 2e-4)


def test_the_refit_matches_scikit_learn():
    s, a, _ = problem(37, 1153, 7)
    flat = np.full((7, 1153), np.sqrt(s.mean() / 7))  # where scikit-learn starts with H fixed
    result = factorize(s, 7, "supervised", start=(a, flat))
    w, _, _ = non_negative_factorization(
        s.T, None, a.T, 7, update_H=False, solver="mu", beta_loss=0.5, max_iter=50, tol=0
    )
    assert_same_factors(result, a, w.T, 2e-4)


@pytest.mark.parametrize(
    ("bins", "keys", "frames", "width"), [(45, 3, 1153, 1.75), (398, 88, 8, 1)]
)
def test_harmonic_matches_plain_numpy(bins, keys, frames, width):
    rng = np.random.default_rng(0)
    spectra = plain_piano.harmonic_bands(bins, keys, 2)[0]
    s = spectra @ rng.random((spectra.shape[1], frames)) ** 8 + 0.01
    result = factorize(s, keys, "harmonic", iterations=2, partial_width=width)
    a, x = plain_piano.harmonic(s, keys, 2, width)
    assert_same_factors(result, a, x, 2e-3)


def test_harmonic_stops_once_a_pair_of_updates_gains_too_little():
    gains = -10 * np.diff(np.log10(factorize(problem(101, 30, 4)[0], 20, "harmonic").costs))
    assert gains[-1] < 0.01 <= gains[:-1].min(initial=1)


@pytest.mark.parametrize(("bins", "keys"), [(513, 4), (398, 89)])
def test_harmonic_refuses_what_is_no_piano_spectrogram(bins, keys):
    with pytest.raises(InputError, match="harmonic needs an ERBT"):
        factorize(np.ones((bins, 3)), keys, "harmonic")


@pytest.mark.parametrize("max_atoms", [1, 3])
@pytest.mark.parametrize("name", ["hsc", "nmf_l0"])
def test_no_frame_has_more_atoms_than_allowed(name, max_atoms):
    result = factorize(problem(37, 200, 9)[0], 9, name, iterations=3, max_atoms=max_atoms)
    assert np.count_nonzero(result.activations, axis=0).max() == max_atoms


def test_a_higher_delta_leaves_fewer_atoms_and_keep_best_leaves_one():
    s = problem(37, 200, 9)[0]

    def atoms_in_each_frame(**options):
        result = factorize(s, 9, "hit", iterations=3, **options)
        return np.count_nonzero(result.activations, axis=0)

    assert atoms_in_each_frame(delta=0.002).mean() > atoms_in_each_frame(delta=0.1).mean()
    assert atoms_in_each_frame(delta=1).min() == 1
    assert atoms_in_each_frame(delta=1, keep_best=False).min() == 0


def test_hit_without_a_threshold_keeps_a_perfect_fit():
    _, a, x = problem(37, 60, 4)
    result = factorize(a @ x, 4, "hit", start=(a, x), iterations=3, delta=0)
    assert_near(model_of(result), a @ x, 1e-4)


@pytest.mark.parametrize("exponent", [0.3, 0.5, 2 / 3, 0.7, 1.0, 2.0])
def test_an_update_takes_any_exponent(exponent):
    start, terms = np.random.default_rng(0).uniform(0.1, 9, (2, 3, 20)).astype(np.float32)
    factor = start.copy()
    scale_factor(factor, 0, terms, np.full((3, 1), 2, np.float32), exponent)
    np.testing.assert_allclose(factor, start * (terms / 2) ** exponent, rtol=1e-5)
