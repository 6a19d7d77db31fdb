"""The tracker on saliences drawn by hand, where the right notes are known."""

import numpy as np
import pytest

from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.piano.strikes import WEIGHTS, Saliences, find_peaks
from sparsenmf.piano.tracking import Tracker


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


def assert_finds(salience, expected, **settings):
    notes = Tracker(**settings).notes(heard(salience))
    found = np.column_stack(
        [notes.pitches, notes.onsets / FRAME_SECONDS, notes.offsets / FRAME_SECONDS]
    )
    assert found[:, 0].tolist() == [note[0] for note in expected]
    np.testing.assert_allclose(found[:, 1:], [note[1:3] for note in expected], atol=2.01)


def test_a_note_ends_at_the_damper_however_loud_or_faint_it_is_by_then():
    notes = [(60, 10, 15, 1), (65, 30, 170, 1)]
    assert_finds(drawn(*notes), notes)


def test_a_key_struck_again_is_two_notes():
    notes = [(60, 10, 50, 1), (60, 50, 90, 1)]
    assert_finds(drawn(*notes), [(60, 10, 49), notes[1]])


def test_beating_strings_are_one_note_and_the_same_dip_with_an_attack_is_two():
    level, attack = heard(drawn((60, 10, 100, 1)))
    level[39, 50:53] *= 0.1
    assert (Tracker().notes(Saliences(level, attack)).offsets / FRAME_SECONDS).round() == [102]
    assert len(Tracker().notes(heard(level))) == 2


def chance(salience, pitch):
    peaks = find_peaks(heard(salience))
    return peaks.chances(WEIGHTS)[peaks.rows == pitch - 21].item()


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


@pytest.mark.parametrize(("held", "pedal", "end"), [(6, True, 120), (6, False, 70), (3, True, 70)])
def test_a_note_lost_among_many_held_ones_lasts_as_they_do(held, pedal, end):
    chord = [(40 + 2 * index, 10 + 5 * index, 120, 1) for index in range(held)]
    assert_finds(drawn(*chord, (90, 50, 70, 1)), [*chord, (90, 50, end)], pedal=pedal)


def test_velocity_is_the_root_of_level():
    notes = Tracker().notes(heard(drawn((60, 10, 30, 4), (62, 50, 70, 1))))
    assert notes.velocities.tolist() == [110, 55]


@pytest.mark.parametrize("frames", [0, 1, 3, 8, 300])
def test_any_salience_gives_well_formed_notes_at_any_scale(frames):
    salience = np.random.default_rng(frames).random((88, frames)) ** 20
    notes = Tracker().notes(heard(salience))
    assert (len(notes) > 0) == (frames > 0)
    assert np.all((notes.onsets >= 0) & (notes.onsets < notes.offsets))
    assert np.all(notes.offsets <= frames * FRAME_SECONDS)
    for pitch in set(notes.pitches):
        own = notes.pitches == pitch
        assert np.all(notes.offsets[own][:-1] <= notes.onsets[own][1:])
    assert Tracker().notes(heard(salience * 2.0**-30)).rows() == notes.rows()
    assert len(Tracker().notes(heard(0 * salience))) == 0
