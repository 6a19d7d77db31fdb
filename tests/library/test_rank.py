import numpy as np
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from scipy.special import kl_div

from sparsenmf import InputError, select_rank
from sparsenmf.backends.matrices import dense_weights
from sparsenmf.core import held_out
from sparsenmf.core.held_out_cells import CellFold, is_poisson
from sparsenmf.core.problem import checked_problem


def planted(rank, noise=0.1, density=0.5, shape=(70, 120)):
    rng = np.random.default_rng(rank)
    left, right = (rng.random((n, rank)) * (rng.random((n, rank)) < density) for n in shape)
    clean = left @ right.T
    return np.maximum(clean + noise * clean.std() * rng.standard_normal(shape), 0)


@pytest.mark.parametrize(
    ("rank", "noise", "density"),
    [(3, 0.3, 1), (6, 0, 1), (9, 0.2, 0.25), (12, 0, 0.5), (15, 0.05, 1), (20, 0.1, 0.5)],
)
def test_finds_a_planted_rank(rank, noise, density):
    selection = select_rank(planted(rank, noise, density))
    assert abs(selection.rank - rank) <= 1
    assert selection.ranks[-1] == selection.rank + 5


def test_the_error_at_the_planted_rank_is_the_noise():
    clean = planted(4, noise=0, density=1) + 1
    data = clean + np.random.default_rng(0).normal(0, 0.05, clean.shape)
    error = select_rank(data, [5]).errors[0] * np.mean(data**2)
    assert 0.05**2 < error < 1.3 * 0.05**2


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("shape", [(70, 120), (3, 50), (4, 4)])
def test_folds_hide_each_cell_once_and_keep_it_from_the_fit(form, shape):
    data = checked_problem(form(planted(3, shape=shape) + 1)).data
    orders, times_hidden = [np.arange(side) for side in shape], np.zeros(shape)
    for number in range(held_out.part_count(shape)):
        fold = held_out.Fold(data, None, *orders, number)
        hidden = np.zeros(shape, bool)
        for place in fold.hidden:
            hidden[place] = True
        np.testing.assert_array_equal(scipy.sparse.csr_array(fold.known).toarray() == 0, hidden)
        times_hidden += hidden
    assert (times_hidden == 1).all()


def test_scale_and_storage_do_not_matter():
    data = planted(4)
    expected = select_rank(data, [8, 2, 4, 4])
    assert (expected.rank, list(expected.ranks)) == (4, [2, 4, 8])
    for same in (data * 2.0**-40, data * 2.0**40):
        np.testing.assert_array_equal(select_rank(same, [2, 4, 8]).errors, expected.errors)
    sparse = select_rank(scipy.sparse.csr_array(data), [2, 4, 8])
    np.testing.assert_allclose(sparse.errors, expected.errors, rtol=0.02)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_large_sparse_rectangles_give_the_error_of_every_cell(monkeypatch, gaps):
    data = planted(4, noise=0, density=0.2)
    data[np.random.default_rng(0).random(data.shape) < gaps] = np.nan
    dense = select_rank(data, [2], missing="ignore")
    monkeypatch.setattr(held_out, "_DENSE_CELLS", 0)
    sparse = select_rank(scipy.sparse.csr_array(data), [2], missing="ignore")
    np.testing.assert_allclose(sparse.errors, dense.errors, rtol=0.01)
    assert 0.75 < sparse.standard_errors / dense.standard_errors <= 1  # zeros give a lower bound


def test_missing_cells_are_neither_fitted_nor_scored():
    data = planted(4)
    gaps = np.random.default_rng(0).random(data.shape) < 0.3
    masked = select_rank(np.ma.array(np.where(gaps, 99, data), mask=gaps), range(2, 7))
    listed = select_rank(data, range(2, 7), weights=~gaps)
    assert masked.rank == 4
    np.testing.assert_array_equal(masked.errors, listed.errors)


def test_data_with_no_structure_gets_rank_one():
    assert select_rank(np.ones((20, 30))).rank == 1
    assert select_rank(np.random.default_rng(0).random((40, 60))).rank == 1


def test_warns_when_the_candidates_stop_short():
    seen = []
    with pytest.warns(UserWarning, match="largest rank tried, 3"):
        selection = select_rank(planted(8), range(1, 4), callback=lambda *step: seen.append(step))
    assert seen == list(zip(selection.ranks, selection.errors, strict=True))
    ax = selection.plot(Figure().add_subplot())
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), selection.errors)


@pytest.mark.parametrize(
    ("data", "ranks", "message"),
    [
        (np.ones((5, 5)), 3, "must list"),
        (np.ones((5, 5)), [], "must list"),
        (np.ones((5, 5)), [0, 1], "at least 1"),
        (np.ones((5, 5)), [1, 6], "impossible"),
        (-np.ones((5, 5)), None, "negative"),
        (np.zeros((5, 5)), None, "not all zero"),
        (np.ones((1, 50)), None, "2 rows"),
    ],
)
def test_bad_input(data, ranks, message):
    with pytest.raises(InputError, match=message):
        select_rank(data, ranks)


def uneven_rates(rank, rng, shape=(80, 150)):
    """The genes' levels span three decades."""
    atoms = rng.gamma(0.5, size=(shape[0], rank)) * rng.lognormal(0, 2, (shape[0], 1))
    return atoms @ rng.gamma(0.5, size=(rank, shape[1]))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("noise", ["poisson", "overdispersed", "no counts"])
def test_under_kl_it_finds_the_rank_of_uneven_counts(noise, form):
    rng = np.random.default_rng(0)
    rates = uneven_rates(7, rng)
    if noise == "overdispersed":
        rates = 30 * rates * rng.gamma(100, 1 / 100, rates.shape)
    data = form(rng.poisson(rates) / (3 if noise == "no counts" else 1))
    assert is_poisson(checked_problem(data)) == (noise == "poisson")
    selection = select_rank(data, range(5, 10), beta=1)
    assert (selection.rank, selection.is_clear, selection.beta) == (7, True, 1)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("splits", [True, False])
def test_the_held_out_divergence_is_that_of_what_the_fit_does_not_see(form, splits):
    rng = np.random.default_rng(0)
    atoms, activations = 0.5 + rng.random((30, 2)), 0.5 + rng.random((2, 50))
    data = rng.poisson(atoms @ activations).astype(float)
    fold = CellFold(checked_problem(form(data)), 1.0, splits, None, rng)
    known, truth = scipy.sparse.csr_array(fold.known.data).toarray(), fold.truth.toarray()
    np.testing.assert_array_equal(known + truth, data)
    assert truth.sum() / data.sum() == pytest.approx(0.2 if splits else 0.1, abs=0.025)
    held = (
        np.ones(data.shape, bool) if splits else dense_weights(fold.known.weights, slice(None)) == 0
    )
    costs = kl_div(truth, (0.2 if splits else 1) * atoms @ activations)[held]
    np.testing.assert_allclose(fold._error_sums(atoms, activations)[:2], [held.sum(), costs.sum()])


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_another_beta_with_missing_cells(form):
    rng = np.random.default_rng(0)
    data = planted(3, noise=0, shape=(30, 50)) * rng.gamma(100, 0.01, (30, 50))
    data[rng.random(data.shape) < 0.1] = np.nan
    assert select_rank(form(data), [2, 3, 6], beta=0.5, missing="ignore").rank == 3


def test_errors_on_bursty_text_stay_bounded(monkeypatch):
    rng = np.random.default_rng(0)
    rates = np.outer(2 / np.arange(3, 603), rng.lognormal(0, 1, 400))
    text = scipy.sparse.csr_array(rng.poisson(10 * rates * rng.gamma(0.05, 20, rates.shape)))
    monkeypatch.setattr(held_out, "_DENSE_CELLS", 0)
    selection = select_rank(text, [2, 10, 25])
    assert selection.errors.max() < 3 and not selection.is_clear
    monkeypatch.setattr("sparsenmf.core.rank.DAMPING", 0.0)
    assert select_rank(text, [2, 10, 25]).errors.max() > 8


def test_only_a_rank_that_stands_out_is_clear():
    rng = np.random.default_rng(0)
    assert select_rank(planted(4), range(2, 7)).is_clear
    assert not select_rank(rng.random((40, 60)), range(1, 5)).is_clear
    rng = np.random.default_rng(1)
    left, right = rng.gamma(0.3, size=(70, 40)), rng.gamma(0.3, size=(40, 120))
    fading = (left * 0.85 ** np.arange(40)) @ right + rng.random((70, 120))
    selection = select_rank(fading)
    assert selection.rank > 3 and not selection.is_clear
    assert "no rank stands out" in repr(selection)


@pytest.mark.parametrize("beta", [2, 1])
def test_given_atoms_are_held_and_counted(beta):
    rng = np.random.default_rng(0)
    atoms = rng.gamma(0.5, size=(60, 4))
    data = rng.poisson(atoms @ rng.gamma(0.5, 20, size=(4, 80)))
    selection = select_rank(data, beta=beta, dictionary=atoms[:, :2])
    assert (selection.ranks[0], selection.rank) == (2, 4)
    assert select_rank(data, range(4, 8), beta=beta, dictionary=rng.random((60, 2))).rank >= 6
    with pytest.raises(InputError, match="begin them at 2"):
        select_rank(data, [1, 2], dictionary=atoms[:, :2])


def test_the_data_is_preprocessed_first():
    found = select_rank(np.expm1(planted(4)), [2, 4, 6], preprocess="log")
    np.testing.assert_allclose(found.errors, select_rank(planted(4), [2, 4, 6]).errors, rtol=0.02)


def test_large_counts_with_little_noise_get_no_extra_atoms_under_kl():
    rng = np.random.default_rng(0)
    counts = rng.poisson(4e4 * rng.random((120, 9)) @ rng.random((9, 100)))
    assert select_rank(counts, beta=1).rank == 9
