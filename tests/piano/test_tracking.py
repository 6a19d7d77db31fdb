"""The tracker on saliences drawn by hand, where the right notes are known."""

import numpy as np
import pytest

from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.piano import ends, tracking
from sparsenmf.piano.networks import SHIPPED, shipped_networks
from sparsenmf.piano.strikes import Saliences, find_peaks
from sparsenmf.piano.tracking import Tracker, likely


def drawn(*notes, frames=200):
    """Notes of (pitch, start, stop, peak) that fade 0.2 dB a frame, and 6 dB once damped."""
    salience = np.zeros((88, frames))
    for pitch, start, stop, peak in notes:
        age = np.arange(frames - start)
        decibels = -0.2 * age - 6 * (age - (stop - start)).clip(0)
        salience[pitch - 21, start:] = peak * 10 ** (decibels / 20)
    return salience


def heard(level):
    """With the level's own rise as its attack."""
    padded = np.hstack([0 * level[:, :1], level, level[:, -1:]])
    return Saliences(level, (padded[:, 2:] - padded[:, :-2]).clip(0))


def assert_finds(salience, expected):
    notes = Tracker().notes(heard(salience))
    found = np.column_stack(
        [notes.pitches, notes.onsets / FRAME_SECONDS, notes.offsets / FRAME_SECONDS]
    )
    assert found[:, 0].tolist() == [note[0] for note in expected]
    np.testing.assert_allclose(found[:, 1:], [note[1:3] for note in expected], atol=4)


def test_a_note_ends_at_the_damper_however_loud_or_faint_it_is_by_then():
    notes = [(60, 10, 15, 1), (65, 30, 170, 1)]
    assert_finds(drawn(*notes), notes)


def test_a_key_struck_again_is_two_notes():
    notes = [(60, 10, 50, 1), (60, 50, 90, 1)]
    assert_finds(drawn(*notes), [(60, 10, 49), notes[1]])


def test_beating_strings_are_one_note_and_the_same_dip_with_an_attack_is_two():
    level, attack = heard(drawn((60, 10, 100, 1)))
    level[39, 50:53] *= 0.1
    (end,) = Tracker().notes(Saliences(level, attack)).offsets / FRAME_SECONDS
    assert end == pytest.approx(100, abs=4)
    assert len(Tracker().notes(heard(level))) == 2


def chance(salience, pitch):
    peaks = likely(find_peaks(heard(salience)), shipped_networks().strike, 0)
    return peaks.cues["chance"][peaks.rows == pitch - 21].item()


def test_a_knock_is_less_likely_a_note_than_a_sound_that_lasts():
    lasting = drawn((60, 10, 50, 1), (66, 10, 50, 0.03))
    knock = lasting.copy()
    knock[45, 12:] = 0
    assert chance(knock, 66) < Tracker.confidence < chance(lasting, 66)


def test_a_faint_note_is_doubted_on_a_partial_of_one_struck_with_it():
    root = (60, 10, 50, 1)
    on_partial, beside = (chance(drawn(root, (key, 10, 20, 0.04)), key) for key in (79, 80))
    assert on_partial < Tracker.confidence < beside


def test_a_lower_confidence_only_adds_notes():
    saliences = heard(np.random.default_rng(0).random((88, 200)) ** 20)
    strikes = [
        {row[::2] for row in Tracker(each).notes(saliences).rows()} for each in (0.9, 0.4, 0.1)
    ]
    assert strikes[0] < strikes[1] < strikes[2]


def test_a_note_that_fades_among_held_ones_lasts_longer_than_alone():
    chord = [(40 + 3 * index, 10 + 8 * index, 150, 1) for index in range(7)]
    fading = np.zeros((88, 200))
    fading[84 - 21, 70:] = 0.5 * 10 ** (-np.arange(130) / 20)
    alone, pedalled = (Tracker().notes(heard(fading + each)) for each in (0, drawn(*chord)))
    (end,) = pedalled.offsets[pedalled.pitches == 84]
    assert end > alone.offsets.item() + 0.3 and end / FRAME_SECONDS == pytest.approx(150, abs=6)


def test_a_note_stops_where_the_running_sum_of_its_gains_peaks():
    random = np.random.default_rng(0)
    lengths, starts = [5, 0, 1, 40, 17], np.array([3, 9, 10, 2, 50])
    gains = [random.normal(size=length) for length in lengths]
    frames = [start + 1 + np.arange(n) for start, n in zip(starts, lengths, strict=True)]
    notes = np.repeat(range(5), lengths)
    moments = ends.Moments(notes, np.concatenate(frames), np.ones_like(notes), {})
    expected = starts + 1 + [each.cumsum().argmax() + 1 if len(each) else 0 for each in gains]
    assert ends.stop_frames(moments, np.concatenate(gains), starts).tolist() == expected.tolist()


def test_louder_strikes_of_a_key_have_higher_velocities():
    notes = [(60, 10 + 40 * step, 35 + 40 * step, 2.0**step) for step in range(4)]
    velocities = Tracker().notes(heard(drawn(*notes))).velocities
    assert len(velocities) == 4 and np.all(np.diff(velocities) > 0)


def test_tracking_in_blocks_changes_nothing(monkeypatch):
    notes = [(50 + step % 7 * 3, 23 * step + 5, 23 * step + 60, 1) for step in range(125)]
    saliences = heard(drawn(*notes, frames=3000))
    whole = Tracker().notes(saliences)
    monkeypatch.setattr(tracking, "_BLOCK_FRAMES", 1000)
    assert len(whole) == len(notes)
    np.testing.assert_allclose(Tracker().notes(saliences).rows(), whole.rows(), atol=1e-6)


def test_the_shipped_table_is_as_the_rule_writes_it(tmp_path):
    shipped_networks().save(tmp_path / "weights.tsv")
    assert (tmp_path / "weights.tsv").read_text() == SHIPPED.read_text()


@pytest.mark.parametrize("frames", [0, 1, 3, 8, 300])
def test_any_salience_gives_well_formed_notes_at_any_scale(frames):
    salience = np.random.default_rng(frames).random((88, frames)) ** 20
    notes = Tracker().notes(heard(salience))
    assert len(notes) > 0 or frames < 10
    assert np.all((notes.onsets >= 0) & (notes.onsets < notes.offsets))
    assert np.all(notes.offsets <= frames * FRAME_SECONDS)
    for pitch in set(notes.pitches):
        own = notes.pitches == pitch
        assert np.all(notes.offsets[own][:-1] <= notes.onsets[own][1:])
    assert Tracker().notes(heard(salience * 2.0**-30)).rows() == notes.rows()
    assert len(Tracker().notes(heard(0 * salience))) == 0
