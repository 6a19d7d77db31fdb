import numpy as np
import pytest
import scipy.linalg
from scipy.sparse import csc_array

from sparsenmf import NMF, factorize
from sparsenmf.core.starts import projection_start, purest_samples


def separable(seed):
    """Mixtures of every loudness, whose samples 3, 11, 19 and 27 are pure."""
    random = np.random.default_rng(seed)
    atoms, shares = random.random((25, 4)) ** 3, random.dirichlet([1] * 4, 60).T
    shares[:, 3:28:8] = np.eye(4)
    return (atoms @ shares * 10 ** random.uniform(-2, 2, 60)).astype(np.float32)


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize("seed", range(3))
def test_successive_projection_is_pivoted_qr_and_finds_the_pure_samples(form, seed):
    data = separable(seed)
    assert sorted(purest_samples(form(data), 9)) == [3, 11, 19, 27]
    noise = np.random.default_rng(seed).random((12, 30), np.float32)
    pivots = scipy.linalg.qr(noise / noise.sum(axis=0), pivoting=True)[2]
    assert purest_samples(form(noise), 6) == pivots[:6].tolist()


def test_its_start_is_positive_nearly_exact_and_the_same_for_every_seed():
    data = separable(0)
    atoms, usage = projection_start(data, 4, 0)
    assert atoms.min() > 0 and usage.min() > 0
    assert np.linalg.norm(data - atoms @ usage) < 0.01 * np.linalg.norm(data)
    np.testing.assert_array_equal(atoms, projection_start(data, 4, 1)[0])
    fit = factorize(data, 4, start="spa", iterations=3, tolerance=0)
    model = NMF(4, init="spa", max_iter=3, tol=0, random_state=5).fit(data.T)
    np.testing.assert_allclose(model.components_.T, fit.dictionary, atol=1e-5)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("data", [np.zeros((4, 6)), np.ones((4, 6)), np.eye(6, 2), np.eye(4, 6)])
def test_it_starts_degenerate_problems(data):
    assert np.isfinite(factorize(data, 3, "kl", start="spa", iterations=2).costs).all()
