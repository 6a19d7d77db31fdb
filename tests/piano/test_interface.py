"""sparsenmf.transcribe and sparsenmf.score."""

import mir_eval
import numpy as np
import pytest
import soundfile

import sparsenmf
from sparsenmf.cli.main import main
from sparsenmf.data.demo import RATE, synthesise
from sparsenmf.data.notes import Notes, read_notes

ROWS = [(0.1 + 0.5 * step, 0.5 + 0.5 * step, key) for step, key in enumerate([48, 55, 64, 69, 77])]
AUDIO = synthesise(Notes.from_rows([(*row, 90) for row in ROWS]), 2.7)


def test_an_array_a_file_and_the_command_give_the_same_notes(tmp_path):
    soundfile.write(file := tmp_path / "a.wav", AUDIO, RATE, "FLOAT")
    found = sparsenmf.transcribe(AUDIO, RATE, save_dictionary=tmp_path / "atoms.npz")
    assert sparsenmf.score(ROWS, found).loc["note", "recall"] == 100
    again = sparsenmf.transcribe([str(file), AUDIO], RATE, dictionary=tmp_path / "atoms.npz")
    assert [notes.rows() for notes in again] == [found.rows()] * 2
    assert main(["transcribe", str(file), "--out", str(tmp_path)]) == 0
    np.testing.assert_allclose(read_notes(tmp_path / "a.tsv").rows(), found.rows(), atol=1e-6)
    for name in ("mine.MID", "mine.tsv"):
        found.save(tmp_path / name)
        assert sparsenmf.score(tmp_path / name, found).loc["note+end", "f"] == 100


def test_confidence_trades_missed_notes_for_false_ones(tmp_path):
    faint = synthesise(Notes.from_rows([(1.1, 1.5, 58, 90)]), 2.7)
    soundfile.write(file := tmp_path / "a.wav", AUDIO + 0.04 * faint, RATE, "FLOAT")
    eager, wary = (sparsenmf.transcribe(file, confidence=each) for each in (0.01, 0.99))
    assert 58 in eager.pitches and 58 not in wary.pitches
    assert main(["transcribe", str(file), "--confidence", "0.01", "--out", str(tmp_path)]) == 0
    assert len(read_notes(tmp_path / "a.tsv")) == len(eager)


def test_a_key_struck_again_while_it_sounds_is_found_each_time():
    rows = [(0.2 + 0.14 * step, 0.34 + 0.14 * step, 67, 90) for step in range(12)]
    found = sparsenmf.transcribe(synthesise(Notes.from_rows(rows), 2.2), RATE)
    assert sparsenmf.score(rows, found).loc["note", "recall"] == 100


def test_silence_and_no_recordings_give_no_notes():
    assert len(sparsenmf.transcribe(np.zeros(RATE), RATE)) == 0
    assert sparsenmf.transcribe([]) == []


def test_note_scores_are_those_of_mir_eval():
    random = np.random.default_rng(0)
    onsets = random.uniform(1, 20, 80)
    played = np.column_stack([onsets, onsets + 0.4, random.integers(60, 64, 80)])
    found = (played + random.normal(0, [0.04, 0.06, 0], played.shape))[:70]
    sides = [
        each
        for rows in (played, found)
        for each in (rows[:, :2], mir_eval.util.midi_to_hz(rows[:, 2]))
    ]
    expected = mir_eval.transcription.precision_recall_f1_overlap(*sides)[:3]
    np.testing.assert_allclose(sparsenmf.score(played, found).loc["note+end"] / 100, expected)


@pytest.mark.parametrize("seed", range(3))
def test_velocity_scores_are_those_of_mir_eval(seed):
    random = np.random.default_rng(seed)
    onsets, levels = np.arange(1, 81) / 4, random.integers(20, 110, 80)
    played = np.column_stack([onsets, onsets + 0.4, random.integers(60, 64, 80), levels])
    found = (played + random.normal(0, [0.03, 0.06, 0, 8], played.shape))[:70] * [1, 1, 1, 0.01]
    sides = [
        each
        for rows in (played, found)
        for each in (rows[:, :2], mir_eval.util.midi_to_hz(rows[:, 2]), rows[:, 3])
    ]
    scores = sparsenmf.score(played, found) / 100
    for row, ratio in {"note+velocity": None, "note+end+velocity": 0.2}.items():
        expected = mir_eval.transcription_velocity.precision_recall_f1_overlap(
            *sides, offset_ratio=ratio
        )
        np.testing.assert_allclose(scores.loc[row], expected[:3])
        assert 0 < scores.loc[row, "f"] < scores.loc[row.removesuffix("+velocity"), "f"]
    assert list(sparsenmf.score(played[:, :3], found).index) == ["frame", "note", "note+end"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((AUDIO,), {}, "With an array, rate is None"),
        ((np.zeros((RATE, 2)), RATE), {}, "pass audio.T"),
        ((AUDIO * np.nan, RATE), {}, "NaN"),
        (("absent.wav",), {}, "no audio file at absent.wav"),
        ((None,), {}, "Audio must be real numbers"),
        ((AUDIO, RATE), {"confidence": 40}, "from 0.01 to 0.99"),
        ((AUDIO, RATE), {"tuning": "A"}, "from 390 to 470"),
        ((AUDIO, RATE), {"tempo": 0}, "from 30 to 300"),
        ((AUDIO, RATE), {"seed": -1}, "whole number"),
    ],
)
def test_bad_audio_or_options_are_named(arguments, options, message):
    with pytest.raises(sparsenmf.InputError, match=message):
        sparsenmf.transcribe(*arguments, **options)


@pytest.mark.parametrize(
    ("estimate", "message"),
    [
        ([(0, 1, 440.0)], "Row 0"),
        ([(0, 1, 60), (2, 1, 60)], "Row 1"),
        ([1, 2], "shape"),
        ([["a"]], "numbers"),
    ],
)
def test_rows_that_are_no_notes_are_named(estimate, message):
    with pytest.raises(sparsenmf.InputError, match=message):
        sparsenmf.score(ROWS, estimate)


def test_a_dictionary_never_replaces_a_recording(tmp_path):
    soundfile.write(file := tmp_path / "a.wav", AUDIO, RATE)
    with pytest.raises(sparsenmf.InputError, match="elsewhere"):
        sparsenmf.transcribe(file, save_dictionary=str(file))
