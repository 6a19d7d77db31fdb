import numpy as np
import pytest
import scipy.sparse
from matplotlib.figure import Figure

from sparsenmf import InputError, select_rank
from sparsenmf.core.completion import predict_hidden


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


def test_hidden_entries_do_not_reach_the_fit():
    data = planted(3)
    hidden = np.random.default_rng(0).random(data.shape) < 0.1
    first, second = (
        list(predict_hidden(matrix, hidden, [1, 3], np.random.default_rng(1)))
        for matrix in (data, np.where(hidden, 99, data))
    )
    np.testing.assert_array_equal(first, second)


def test_scale_and_storage_do_not_matter():
    data = planted(4)
    expected = select_rank(data, [8, 2, 4, 4])
    assert (expected.rank, list(expected.ranks)) == (4, [2, 4, 8])
    for same in (data * 2.0**-40, data * 2.0**40, scipy.sparse.csr_array(data)):
        np.testing.assert_array_equal(select_rank(same, [2, 4, 8]).errors, expected.errors)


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
