import numpy as np
import pytest
import scipy.sparse
from matplotlib.figure import Figure

from sparsenmf import InputError, select_rank
from sparsenmf.core import held_out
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
