import numpy as np
import pytest
from scipy import stats
from support import made_up

from sparsenmf.experiments.piano.report import _iteration_times, pooled_f
from sparsenmf.piano.scoring import best_f
from sparsenmf.report.estimates import estimate_mean, interval


@pytest.mark.parametrize("count", [2, 3, 20])
def test_the_interval_of_a_difference_of_means_is_the_paired_t_interval(count):
    rng = np.random.default_rng(count)
    first = 10 * rng.standard_normal(count)
    second = first + rng.standard_normal(count)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert interval(estimate_mean(first) - estimate_mean(second)) == pytest.approx(expected)


def test_one_unit_gives_a_value_and_no_interval():
    estimate = estimate_mean(np.array([4.0]))
    assert estimate[0] == 4
    assert np.isnan(interval(estimate)).all()


def test_pooled_f_picks_the_threshold_again_for_each_piece_left_out_and_averages_seeds():
    counts = np.random.default_rng(0).integers(1, 100, (2, 5, 7, 3))
    subsets = [range(5), *(np.delete(range(5), piece) for piece in range(5))]
    expected = [np.mean([best_f(seed[list(kept)])[0] for seed in counts]) for kept in subsets]
    assert pooled_f(counts) == pytest.approx(expected)


def test_intervals_over_pieces_cover_the_true_difference_in_f_95_times_in_100():
    rng = np.random.default_rng(0)

    def difference(pieces):
        notes, ease = rng.integers(1000, 6000, pieces), rng.uniform(0.5, 0.8, pieces)
        scores = []
        for lead in (0.03, 0):
            hits = notes * (ease + lead + 0.02 * rng.standard_normal(pieces))
            scores.append(pooled_f(np.stack([hits, notes - hits, notes - hits], -1)[None, :, None]))
        return scores[0] - scores[1]

    covered = [low < 3 < high for low, high in (interval(difference(19)) for _ in range(1000))]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_time_an_iteration_leaves_the_warm_up_out():
    times = _iteration_times(made_up.frames(made_up.true_values())["piano_timings"])
    assert times["kl_cd",][0] == pytest.approx(3, rel=0.02)
