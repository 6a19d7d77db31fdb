"""The tempo and first beat, and the bars that a MIDI file gets from them."""

from dataclasses import replace

import mido
import numpy as np
import pytest

from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.piano.tempo import with_beat


def played(tempo, start, parts=(1, 1, 2), beats=96, jitter=0.01):
    """A bass note on each beat, under a tune that divides it."""
    random, rows = np.random.default_rng(beats), []
    for beat in range(beats):
        count = random.choice(parts)
        rows += [(beat, beat + 0.9, 48, 80)]
        rows += [(beat + n / count, beat + (n + 0.9) / count, 72 + n, 60) for n in range(count)]
    rows = np.array(rows, float)
    rows[:, :2] = start + rows[:, :2] * 60 / tempo + random.normal(0, jitter, (len(rows), 1))
    return Notes.from_rows(rows)


@pytest.mark.parametrize("parts", [(1,), (1, 1, 2), (1, 3), (1, 2, 4)])
@pytest.mark.parametrize("tempo", [75, 88.5, 104, 132])
def test_a_steady_beat_is_found_closely_enough_to_last_the_piece(tempo, parts):
    notes = played(tempo, 1.37, parts)
    found = with_beat(notes)
    assert found.tempo == pytest.approx(tempo, abs=0.03)
    assert found.first_beat == pytest.approx(1.37, abs=0.02)
    assert found.rows() == notes.rows()


def test_a_given_tempo_is_kept_and_an_upbeat_is_not_the_first_beat():
    notes = Notes.from_rows([(0.4, 0.9, 70, 50), *played(50, 1).rows()])
    found = with_beat(notes, 50)
    assert (found.tempo, found.first_beat) == pytest.approx((50, 1), abs=0.02)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_notes_have_the_tempo_of_any_midi_file(count):
    notes = Notes.from_rows([(0.7 * n, 0.7 * n + 0.5, 60, 64) for n in range(count)])
    assert with_beat(notes).tempo == 120 and with_beat(notes, 66).tempo == 66


@pytest.mark.parametrize(("tempo", "start"), [(75, 0.5), (30, 0), (133.33, 7.3), (300, 0.4)])
def test_bars_start_on_the_first_beat_and_seconds_stay(tmp_path, tempo, start):
    notes = replace(played(tempo, start, jitter=0), tempo=tempo, first_beat=start)
    notes.save(tmp_path / "a.mid")
    np.testing.assert_allclose(read_notes(tmp_path / "a.mid").rows(), notes.rows(), atol=1.1e-3)
    midi = mido.MidiFile(tmp_path / "a.mid")
    (track,) = midi.tracks
    bars = np.cumsum([message.time for message in track]) / midi.ticks_per_beat / 4
    events = list(zip(bars, track, strict=True))
    tempos = [mido.tempo2bpm(each.tempo) for each in track if each.type == "set_tempo"]
    assert tempos == pytest.approx([tempo], abs=1e-3)
    *lead, (origin, metre) = [event for event in events if event[1].type == "time_signature"]
    assert (metre.numerator, metre.denominator) == (4, 4)
    assert sum(each.numerator / each.denominator for _, each in lead) == origin
    bass = np.array([bar for bar, each in events if each.type == "note_on" and each.note == 48])
    assert np.abs((bass[::4] - origin + 0.5) % 1 - 0.5).max() <= 1 / 128
