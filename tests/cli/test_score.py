import mido
import pytest

from sparsenmf.cli.main import main
from sparsenmf.data.notes import Notes, write_midi, write_notes


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert main(["score", *arguments]) == 0
        text = capsys.readouterr().out
        rows = [line.split() for line in text.split("\n\n")[1].splitlines()[1:]]
        return {name: list(map(float, values)) for name, *values in rows}, text

    return run


def test_scores_worked_out_by_hand(score):
    write_notes(Notes.from_rows([(0, 100, 60, 64), (0, 100, 64, 64)]), "a.tsv")
    write_midi(Notes.from_rows([(0.02, 50.02, 60, 64)]), "b.mid")
    assert score("a.tsv", "b.mid")[0] == {
        "frame": [100, 25, 40],
        "note": [100, 50, 66.7],
        "note+end": [0, 0, 0],
    }


def test_velocities_are_scored_up_to_a_straight_line(score):
    rows = [(n, n + 1, 60, 20 + 5 * n) for n in range(20)]
    write_notes(Notes.from_rows(rows), "a.tsv")
    softer = [(*row[:3], 10 + row[3] // 5) for row in rows]
    softer[10] = (10, 11, 60, 18)
    write_midi(Notes.from_rows(softer), "b.mid")
    scores, _ = score("a.tsv", "b.mid")
    assert scores["note"] == [100] * 3 and scores["note+velocity"] == [95] * 3


def test_the_pedal_rule_is_applied_and_stated(score):
    write_notes(Notes.from_rows([(0, 2, 60, 64)]), "a.tsv")
    midi = mido.MidiFile()
    midi.add_track().extend(
        [
            mido.Message("note_on", note=60),
            mido.Message("control_change", control=64, value=127),
            mido.Message("note_off", note=60, time=960),
            mido.Message("control_change", control=64, value=0, time=960),
        ]
    )
    midi.save("b.mid")
    scores, text = score("a.tsv", "b.mid")
    assert scores["frame"] == [100] * 3 and "until the sustain pedal" in text
    scores, text = score("a.tsv", "b.mid", "--ignore-pedal")
    assert scores["frame"][:2] == [100, 50] and "pedal is ignored" in text


def test_no_notes(score):
    write_notes(Notes.from_rows([]), "a.tsv")
    scores, text = score("a.tsv", "a.tsv")
    assert scores["frame"] == scores["note"] == [0] * 3 and "no notes" in text


def test_a_missing_file_is_named(tmp_path, capsys):
    assert main(["score", str(tmp_path / "a.mid"), str(tmp_path / "b.mid")]) == 1
    assert "a.mid" in capsys.readouterr().err
