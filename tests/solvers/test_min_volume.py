"""The volume penalty and its solver."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from sparsenmf import factorize
from sparsenmf.objectives.penalties import _volume

RNG = np.random.default_rng(0)
SPECTRA = 0.2 + RNG.random((30, 3))
SHARES = RNG.dirichlet([0.3] * 3, 800)
CLEAN = SPECTRA @ SHARES[SHARES.max(axis=1) < 0.85].T  # no sample is pure
DATA = CLEAN + RNG.normal(0, 0.003, CLEAN.shape)


def worst_angle(atoms):
    found, truth = (each / np.linalg.norm(each, axis=0) for each in (atoms, SPECTRA))
    return np.degrees(np.arccos((found.T @ truth).max(axis=0).clip(0, 1))).max()


def test_the_value_is_the_log_volume_at_any_scale_and_the_bound_has_its_gradient():
    atoms = SPECTRA.T * [[1], [5], [0.2]]
    singular = np.linalg.svd(SPECTRA / SPECTRA.sum(axis=0), compute_uv=False)
    assert _volume.value(atoms) == pytest.approx(np.log1p(singular**2 * 30 / _volume.DELTA).sum())
    slopes = approx_fprime(atoms.ravel(), lambda flat: _volume.value(flat.reshape(3, -1)))
    np.testing.assert_allclose(_volume.bound(atoms).gradient(atoms).ravel(), slopes, atol=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_it_finds_spectra_that_least_squares_and_the_purest_samples_miss(seed):
    assert worst_angle(factorize(DATA, 3, "min_volume", seed).dictionary) < 1
    assert worst_angle(factorize(DATA, 3, seed=seed).dictionary) > 3


def test_with_a_known_spectrum_and_missing_cells():
    holed = np.where(np.random.default_rng(1).random(DATA.shape) < 0.1, np.nan, DATA)
    known = SPECTRA[:, :1].astype(np.float32)
    fit = factorize(holed, 3, "min_volume", dictionary=known, missing="ignore")
    np.testing.assert_array_equal(fit.dictionary[:, :1], known)
    assert worst_angle(fit.dictionary) < 1


def test_its_cost_is_the_squared_error_plus_one_multiple_of_the_volume():
    squares, volumes = [], []

    def watch(_iteration, _cost, atoms, activations):
        squares.append(np.sum((DATA - atoms.astype(float) @ activations) ** 2) / 2)
        volumes.append(_volume.value(atoms.T))

    costs = factorize(DATA, 3, "min_volume", volume=0.02, iterations=4, callback=watch).costs
    expected = 0.02 * np.linalg.norm(DATA - CLEAN) * np.linalg.norm(CLEAN) / np.sqrt(30)
    strengths = (costs - squares) / volumes
    np.testing.assert_allclose(strengths, strengths[0], rtol=1e-3)
    assert strengths[0] == pytest.approx(expected, rel=0.1)
