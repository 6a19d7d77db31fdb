"""The split over corpora, the pooled intervals, and the fit of the tracker's networks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.neural_network import MLPRegressor
from support import made_up
from support.checkout import planned_run
from support.reporting import paper

from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.errors import InputError
from sparsenmf.experiments.piano.beyond.protocol import COUNTS, Piece, count
from sparsenmf.experiments.piano.replicate.transcription import summarise
from sparsenmf.experiments.piano.replicate.verdicts import replication_tables
from sparsenmf.experiments.piano.replicate.weights import fit_network, fit_networks
from sparsenmf.piano.strikes import Saliences
from sparsenmf.piano.tracking import Tracker
from sparsenmf.report.estimates import estimate_mean, interval, mean_of_groups
from sparsenmf.report.tables import read_tables
from sparsenmf.report.verdicts import AtLeast, every, positive, units_needed


def test_a_piece_is_on_one_side_of_the_split_in_every_corpus():
    piano = planned_run().experiments["piano"]
    trees = [corpus.heard.tree for corpus in piano.corpora.values()]
    development = [set(piano.corpora.development(tree)) for tree in trees]
    test = [set(piano.names(tree)) - own for tree, own in zip(trees, development, strict=True)]
    assert [len(piano.names(tree)) for tree in trees] == [19, 23, 16, 16]
    assert not set().union(*development) & set().union(*test)
    assert development[0] == set(sorted(piano.names(trees[0]))[::3])
    assert trees[1] not in piano.corpora.teachers(held_out=trees[1])


@pytest.mark.parametrize("changes", [{"more_corpora": ["SptkBGCl"]}, {"edition": "official"}])
def test_no_other_config_tests_on_a_piece_that_chose_the_settings(changes):
    def sides(piano):
        trees = piano.corpora.teachers()
        development = {name for tree in trees for name in piano.corpora.development(tree)}
        return development, {name for tree in trees for name in piano.names(tree)} - development

    chose, _ = sides(planned_run().experiments["piano"])
    _, tested = sides(planned_run({"run": "other", "piano": changes}).experiments["piano"])
    assert tested and not chose & tested


def test_named_pieces_pick_from_each_corpus_and_one_piece_cannot_be_split():
    piano = planned_run({"piano": {"pieces": ["ty_mai"]}}).experiments["piano"]
    assert list(piano.corpora) == ["ENSTDkCl", "ENSTDkAm"]
    with pytest.raises(InputError, match="another for testing"):
        piano.corpora.development(piano.base.tree)


def test_pieces_that_recur_count_once_and_new_ones_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=(2, 12))
    estimates = dict(zip("ab", map(estimate_mean, values), strict=True))
    names = [f"piece {number}" for number in range(24)]
    same = mean_of_groups(estimates, {"a": names[:12], "b": names[:12]})
    paired = stats.ttest_1samp(values.mean(axis=0), 0).confidence_interval()
    np.testing.assert_allclose(interval(same), paired)

    apart = mean_of_groups(estimates, {"a": names[:12], "b": names[12:]})
    width = stats.t.ppf(0.975, 23) * np.hypot(*stats.sem(values, axis=1))
    assert np.ptp(interval(apart)) == pytest.approx(width, rel=0.03)


def test_the_units_that_a_claim_needs_follow_from_its_weakest_comparison():
    noise = np.tile([-1.0, 1.0], 5)
    clear, faint, wrong = (positive("", estimate_mean(noise + at), "") for at in (1, 0.25, -0.5))
    half_width = stats.t.ppf(0.975, 9) * stats.sem(noise)
    needed = [np.ceil(10 * (half_width / effect) ** 2) for effect in (1, 0.25, 0.5)]
    assert units_needed(every([clear, faint])) == {"holds": needed[1], "fails": np.inf}
    assert units_needed(every([clear, faint, wrong])) == {"holds": np.inf, "fails": needed[2]}
    assert units_needed(AtLeast(1, [clear, faint, wrong]))["holds"] == needed[0]


def test_each_corpus_has_its_verdicts_and_the_pool_their_mean(tmp_path):
    values = made_up.true_values()
    frames = read_tables(made_up.write_measurements(tmp_path / "a", values).values())
    for key in [key for key in values["scores"] if key[0] == "hit"]:
        values["scores"][key] -= 12
    other = read_tables(made_up.write_measurements(tmp_path / "b", values).values())
    unsupervised = other["piano_counts"].query("solver != 'supervised'")
    both = frames["piano_counts"].assign(corpus="one"), unsupervised.assign(corpus="two")
    frames["replication_counts"] = pd.concat(both)

    verdicts, _, cells = replication_tables(paper("piano"), frames)
    verdict = verdicts.set_index(["number", "corpus"])["verdict"]
    assert verdict["17"].to_dict() == {"one": "holds", "two": "fails", "pooled": "fails"}
    assert verdict["20"].to_dict() == {"one": "holds", "two": "inconclusive", "pooled": "holds"}
    assert set(verdicts.loc[verdicts["remark"].str.contains("once"), "number"]) == {
        "21a",
        "21b",
        "22",
    }
    hit = cells.query("solver == 'hit' and atoms == 264").set_index("corpus")["f_pct"]
    assert hit["pooled"] == pytest.approx((hit["one"] + hit["two"]) / 2, abs=1e-3)


def test_transcription_pools_counts_within_a_corpus_and_averages_over_corpora():
    counts = {
        ("a", "x"): (9, 1, 1),
        ("a", "y"): (1, 9, 9),
        ("b", "x"): (8, 0, 4),
        ("b", "z"): (0, 0, 0),
    }
    table = summarise(
        pd.DataFrame(
            {"corpus": corpus, "piece": piece, "method": "m"}
            | {name: n for names in COUNTS.values() for name, n in zip(names, own, strict=True)}
            for (corpus, piece), own in counts.items()
        )
    )
    assert table[["corpus", "pieces", "note_f_pct"]].to_numpy().tolist() == [
        ["a", 2, 50],
        ["b", 2, 80],
        ["mean", 3, 65],
    ]


def test_only_development_pieces_give_lessons():
    corpora = planned_run().experiments["piano"].corpora
    files = [corpora.development_files(tree, "audio") for tree in corpora.teachers()]
    assert list(map(len, files)) == [7, 7, 4, 5]
    for tree, own in zip(corpora.teachers(), files, strict=True):
        names = corpora.development(tree)
        assert all(f"MUS-{name}_" in file for name, file in zip(names, own, strict=True))


def test_a_network_takes_cues_and_gives_answers_on_their_own_scales():
    first, second = np.random.default_rng(0).normal(size=(2, 2000))
    cues, answers = {"a": 100 + 10 * first, "b": second / 10}, 60 + 20 * np.abs(first - second)
    network = fit_network([(cues, answers)], MLPRegressor, 1e-3)
    assert np.abs(network(cues) - answers).mean() < 1


def test_fitted_networks_learn_what_the_labels_say():
    """Only the bursts that die at once are labelled, as long notes that are soft when loud."""
    random, level, rows = np.random.default_rng(0), np.zeros((88, 3000)), []
    for start in range(10, 2950, 15):
        row, is_brief, peak = 20 + start % 53, random.random() < 0.5, random.uniform(0.3, 1)
        level[row, start : start + (3 if is_brief else 10)] = peak
        times = np.add(start, [2, 32]) * FRAME_SECONDS
        rows += [(*times, row + 21, 120 - 100 * peak)] * is_brief
    attack = (np.roll(level, -1, axis=1) - np.roll(level, 1, axis=1)).clip(0)
    piece = Piece(Saliences(level, attack), Notes.from_rows(rows))
    found = Tracker(networks=fit_networks([piece])).notes(piece.saliences)
    counts = count(piece, found)
    assert [counts[name] for name in COUNTS["aligned_note"]] == [len(rows), 0, 0]
    assert np.median(found.offsets - found.onsets) / FRAME_SECONDS == pytest.approx(30, abs=2)
    assert np.corrcoef(found.velocities, piece.played.velocities)[0, 1] > 0.7
