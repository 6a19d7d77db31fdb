"""The split, the choice of threshold, and the altered recordings."""

import numpy as np
import pandas as pd
import pytest

from sparsenmf.data.demo import synthesise
from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.experiments.piano.beyond.detection import detect
from sparsenmf.experiments.piano.beyond.protocol import COUNTS, PAPER_RULE, Piece, count, score
from sparsenmf.experiments.piano.beyond.tables import compare
from sparsenmf.experiments.piano.beyond.versions import VERSIONS, Take, reverberated
from sparsenmf.experiments.piano.truth import save_truth
from sparsenmf.files import save_arrays, write_tsv
from sparsenmf.piano.scoring import best_f, f_measure, sweep_counts
from sparsenmf.piano.strikes import Saliences
from sparsenmf.piano.truth import piano_roll


def test_the_threshold_is_the_development_pieces_even_where_another_suits_the_test():
    random = np.random.default_rng(0)
    notes = Notes.from_rows([(0.1 * step, 0.1 * step + 0.5, 40 + step, 64) for step in range(20)])
    roll = piano_roll(notes, 120)
    saliences = [roll + noise * random.random(roll.shape) for noise in (0.01, 0.1, 0.1)]
    counts = np.array([sweep_counts(each, roll, PAPER_RULE.values) for each in saliences])
    _, chosen = best_f(counts[:1])

    pieces = {
        n: Piece(Saliences(each, each), notes) for n, each in zip("abc", saliences, strict=True)
    }
    found = score(pieces, {"a"}, PAPER_RULE)
    assert found["is_test"].tolist() == [False, True, True]
    assert set(found["threshold_db"]) == {PAPER_RULE.values[chosen]}
    np.testing.assert_array_equal(found[COUNTS["frame"]], counts[:, chosen])
    assert f_measure(counts[1:, chosen].sum(axis=0)) < 50 and best_f(counts[1:])[0] == 100


@pytest.mark.parametrize(("lag", "hits"), [(0.03, [9, 9]), (-0.07, [0, 9]), (0.2, [0, 0])])
def test_aligning_the_labels_forgives_a_small_steady_lag_and_no_other_fault(lag, hits):
    rows = np.array([(1 + 0.5 * step, 1.3 + 0.5 * step, 60 + step % 2, 64) for step in range(10)])
    found = rows + np.array([lag, lag, 0, 0])
    found[0, :2] += 0.15
    silence = np.zeros((88, 300))
    counts = count(
        Piece(Saliences(silence, silence), Notes.from_rows(rows)), Notes.from_rows(found)
    )
    assert [counts["note_tp"], counts["aligned_note_tp"]] == hits


def test_notes_after_the_excerpt_are_not_missed(tmp_path):
    notes = Notes.from_rows([(0.2, 0.6, 60, 64), (100 * FRAME_SECONDS, 9, 62, 64)])
    matrix, truth, salience = (tmp_path / f"{name}.npz" for name in ("matrix", "truth", "salience"))
    save_arrays(matrix, bounds=[0, 100, 200], pieces=["a", "b"])
    save_truth(truth, [notes, notes], matrix)
    level = np.tile(piano_roll(notes, 100), 2) * 1.0
    save_arrays(salience, salience=level, attack=level, final_cost=0)
    detect(salience, truth, tmp_path / "scores.tsv", "threshold", ["a"])
    counts = pd.read_csv(tmp_path / "scores.tsv", sep="\t")
    assert counts[COUNTS["note"]].to_numpy().tolist() == [[1, 0, 0]] * 2


def test_the_comparison_averages_seeds_and_keeps_one_cost_to_its_column(tmp_path):
    runs = [("hit", 70.0, True), ("hit", 73.0, True), ("kl", 72.0, False)]
    paths = [tmp_path / f"{index}.tsv" for index in range(3)]
    for path, (_, f, _) in zip(paths, runs, strict=True):
        counts = {
            name: n
            for names in COUNTS.values()
            for name, n in zip(names, (f, 100 - f, 100 - f), strict=True)
        }
        pieces = pd.DataFrame({"is_test": [False, False, True], "final_cost": f * 10, **counts})
        write_tsv(pieces, path)
    rows = [{"method": name, "role": "paper", "has_cost": has} for name, _, has in runs]
    compare(paths, tmp_path / "t.tsv", tmp_path / "t.txt", rows, 88)
    assert (tmp_path / "t.tsv").read_text().splitlines()[1:] == [
        "hit\tpaper\t71.5\t3.0\t71.5\t71.5\t\t\t715.0",
        "kl\tpaper\t72.0\t0.0\t72.0\t72.0\t\t\t",
    ]
    assert "development (2)" in (tmp_path / "t.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("version", "hertz"),
    [("resampled", 440), ("reverberated", 440), ("detuned", 431.2), ("synthesised", 440)],
)
def test_a_version_has_its_pitch_and_starts_where_its_labels_say(version, hertz):
    notes = Notes.from_rows([(1, 2, 69, 100)])
    take = VERSIONS[version](Take(synthesise(notes, 2, 22_050)[None], 22_050, notes))
    audio = take.audio[0]
    peak = np.abs(np.fft.rfft(audio)).argmax() * take.rate / len(audio)
    assert peak == pytest.approx(hertz, abs=2)
    assert (np.abs(audio) > 0.01).argmax() / take.rate == pytest.approx(
        take.notes.onsets[0], abs=0.003
    )


def test_the_reverberant_tail_equals_the_direct_sound_and_falls_50_db_a_second():
    click = np.eye(1, 16_000)
    response = reverberated(Take(click, 8_000, Notes.from_rows([]))).audio[0]
    assert response[0] == pytest.approx(1) and (response[1:] ** 2).sum() == pytest.approx(1, 0.01)
    assert 20 * np.log10(response[1:801].std() / response[8001:8801].std()) == pytest.approx(
        50, abs=1
    )
