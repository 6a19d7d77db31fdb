"""Data and settings on which a fit could go wrong without a sign, against plain float64."""

import numpy as np
import pytest
from scipy.sparse import coo_array, csc_array
from support.plain_problems import model_of, plain_cost, problem

from sparsenmf import NMF, factorize

RNG = np.random.default_rng(0)
DATA = problem(30, 200, 3)[0]
CLEAN = RNG.uniform(0.1, 1, (30, 3)) @ RNG.uniform(0.1, 1, (3, 200)) ** 3
NOISY = CLEAN * RNG.gamma(400, 1 / 400, CLEAN.shape)


def decades(count, length=30):
    return np.logspace(-count / 2, count / 2, length)


def assert_true_and_falling(fit, cost, data, weights=1, rel=1e-3):
    assert fit.costs[-1] == pytest.approx(plain_cost(cost, data, model_of(fit), weights), rel=rel)
    assert (np.diff(fit.costs) <= 1e-6 * fit.costs[0]).all()


@pytest.mark.parametrize("how", [{"beta": 0}, {"solver": "itakura_saito"}])
@pytest.mark.parametrize(
    "levels", [decades(12)[:, None], decades(12, 200)], ids=["rows", "columns"]
)
def test_itakura_saito_fits_every_decade_alike(how, levels):
    fit = factorize(NOISY * levels, 3, **how)
    assert_true_and_falling(fit, 0, NOISY * levels)
    assert fit.costs[-1] < 1.2 * plain_cost(0, NOISY, CLEAN)  # the cost knows no scale


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize(
    "levels", [decades(24)[:, None], decades(24, 200)], ids=["rows", "columns"]
)
def test_itakura_saito_fits_more_decades_than_float32_can_square(levels, form):
    data = NOISY * levels
    fit = factorize(form(data), 3, beta=0, search=False)
    assert_true_and_falling(fit, 0, data)
    assert fit.costs[-1] < 1.2 * plain_cost(0, NOISY, CLEAN)
    assert_true_and_falling(factorize(form(data), 3, "itakura_saito", iterations=20), 0, data)


def test_itakura_saito_on_a_power_spectrogram():
    time = np.arange(2**15) / 8000
    notes = [np.sin(2 * np.pi * 220 * k * time) * np.exp(-5 * k * (time % (1 / k))) for k in (1, 3)]
    frames = (sum(notes) + 1e-6 * RNG.normal(size=time.size)).reshape(-1, 256)
    power = abs(np.fft.rfft(frames * np.hanning(256))).T ** 2
    assert np.mean(power < 1e-9 * power.mean()) > 0.3
    assert_true_and_falling(factorize(power, 4, beta=0), 0, power)


@pytest.mark.parametrize("beta", [0.2, 1])
def test_no_faint_row_is_modelled_as_zero(beta):
    data = NOISY * decades(12)[:, None]
    fit = factorize(data, 3, beta=beta)
    assert_true_and_falling(fit, beta, data)
    np.testing.assert_allclose(model_of(fit).sum(axis=1), data.sum(axis=1), rtol=0.1)


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize(
    ("cost", "how"),
    [(1, {"beta": 1}), (1, {"solver": "kl"}), (0, {"beta": 0}), (1.5, {"beta": 1.5})],
)
def test_the_cost_of_data_on_a_large_offset(cost, how, form):
    data = (DATA + 1e4).astype(np.float32)
    fit = factorize(form(data), 3, iterations=30, tolerance=0, **how)
    assert fit.costs[-1] == pytest.approx(plain_cost(cost, data, model_of(fit)), rel=0.01)


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize("axis", [0, 1])
def test_lines_of_any_level_weighted_by_their_variance(axis, form):
    data = NOISY * np.expand_dims(decades(10, NOISY.shape[1 - axis]), axis)
    weights = np.broadcast_to(1 / data.var(axis=axis, keepdims=True), data.shape)
    fit = factorize(form(data), 3, weights=form(weights))
    assert_true_and_falling(fit, 2, data, weights)
    assert fit.costs[-1] < plain_cost(2, data, data / NOISY * CLEAN, weights)


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize("loss", [0.5, 1, 2])
def test_mu_keeps_the_zeros_of_a_custom_start(loss, form):
    data, atoms, codes = problem(30, 400, 3)
    atoms[:10, 0], atoms[20:, 1], codes[2, ::2] = 0, 0, 0
    seen = []
    model = NMF(3, solver="mu", init="custom", beta_loss=loss, callback=lambda *s: seen.append(s))
    found = model.fit_transform(form(data.T), W=codes.T, H=atoms.T)
    assert not model.components_[atoms.T == 0].any()
    assert not seen[-1][2][codes.T == 0].any() and found.shape == codes.T.shape
    assert model.costs_[-1] < plain_cost(loss, data, atoms @ codes) / 3


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("weights", [None, np.arange(7.0)[:, None] + 1])
@pytest.mark.parametrize("beta", [1, 2])
def test_kept_zeros_on_every_backend(beta, weights, device):
    data, a, x = problem(7, 9, 3)
    a[:3, 0], x[1, ::2] = 0, 0
    how = {"weights": weights, "device": device, "iterations": 2, "tolerance": 0}
    fit = factorize(data, 3, beta=beta, start=(a, x), keep_zeros=True, **how)
    assert not fit.dictionary[a == 0].any() and not fit.activations[x == 0].any()
    assert_true_and_falling(fit, beta, data, 1 if weights is None else weights)


@pytest.mark.parametrize("beta", [1, 2])
@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("factor", ["activation", "dictionary"])
def test_a_penalty_on_one_factor_holds_the_other_and_ends_at_a_minimum(factor, power, beta):
    size = 0.03 if power == 1 else 0.003
    fit = factorize(DATA, 3, beta=beta, tolerance=1e-7, **{f"{factor}_l{power}": size})
    a, x, data = fit.dictionary.astype(float), fit.activations.astype(float), DATA
    if factor == "dictionary":
        a, x, data = x.T, a.T, DATA.T
    np.testing.assert_allclose(a.sum(axis=0), 1, rtol=1e-4)
    paid = size * (x**power).sum() / power
    assert fit.costs[-1] == pytest.approx(plain_cost(beta, data, a @ x) + paid, rel=1e-4)
    assert (np.diff(fit.costs) <= 0).all()
    # The conditions for a minimum: the held factor's slope is level along each of its atoms.
    slopes = (a @ x - data) * np.maximum(a @ x, 1e-12) ** (beta - 2)
    on_x, on_a = a.T @ slopes + size * x ** (power - 1), slopes @ x.T
    assert abs(x * on_x).sum() < 0.03 * paid
    assert abs(a * (on_a - (a * on_a).sum(axis=0))).sum() < 0.03 * paid


def test_l1_on_the_activations_alone_makes_them_sparse():
    fits = [factorize(DATA, 4, activation_l1=size) for size in (0, 0.03, 0.1)]
    none, some, more = (np.mean(fit.activations == 0) for fit in fits)
    assert none + 0.05 < some < more - 0.05


def test_a_custom_start_sets_the_held_sums():
    data, a, x = problem(30, 200, 3)
    fit = factorize(data, 3, start=(a, x), activation_l1=0.5)
    np.testing.assert_allclose(fit.dictionary.sum(axis=0), a.sum(axis=0), rtol=1e-4)


def test_a_repeated_true_is_one():
    listed = coo_array(([True] * 3, ([0, 0, 1], [0, 0, 1])), shape=(2, 2))
    np.testing.assert_allclose(model_of(factorize(listed, 2)), listed.toarray(), atol=1e-3)
