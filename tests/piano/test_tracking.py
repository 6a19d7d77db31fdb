"""The tracker on saliences drawn by hand, where the right notes are known."""

import numpy as np
import pytest

from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.piano.tracking import Tracker


def drawn(*notes, frames=200):
    """Notes of (pitch, start, stop, peak) that fade 0.2 dB a frame, and 6 dB once damped."""
    salience = np.zeros((88, frames))
    for pitch, start, stop, peak in notes:
        age = np.arange(frames - start)
        decibels = -0.2 * age - 6 * (age - (stop - start)).clip(0)
        salience[pitch - 21, start:] = peak * 10 ** (decibels / 20)
    return salience


def assert_finds(salience, expected, **settings):
    notes = Tracker(**settings).notes(salience)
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


def test_beating_strings_are_one_note():
    salience = drawn((60, 10, 100, 1))
    salience[39, 50:53] *= 0.01
    assert_finds(salience, [(60, 10, 100)])


def test_a_knock_is_no_note():
    salience = drawn((60, 10, 50, 1))
    salience[45, 10:12] = 0.5
    assert_finds(salience, [(60, 10, 50)])


@pytest.mark.parametrize(
    ("upper", "is_kept"),
    [
        ((79, 10, 20, 0.09), False),
        ((79, 10, 20, 0.5), True),
        ((78, 10, 20, 0.09), True),
        ((79, 30, 40, 0.09), True),
    ],
)
def test_only_a_faint_note_on_a_partial_and_struck_with_it_is_dropped(upper, is_kept):
    root = (60, 10, 50, 1)
    assert_finds(drawn(root, upper), [root, upper][: 1 + is_kept])


@pytest.mark.parametrize(("held", "pedal", "end"), [(6, True, 120), (6, False, 70), (3, True, 70)])
def test_a_note_lost_among_many_held_ones_lasts_as_they_do(held, pedal, end):
    chord = [(40 + 2 * index, 10 + 5 * index, 120, 1) for index in range(held)]
    assert_finds(drawn(*chord, (90, 50, 70, 1)), [*chord, (90, 50, end)], pedal=pedal)


def test_velocity_is_the_root_of_level():
    notes = Tracker().notes(drawn((60, 10, 30, 4), (62, 50, 70, 1)))
    assert notes.velocities.tolist() == [110, 55]


@pytest.mark.parametrize("frames", [0, 1, 3, 8, 300])
def test_any_salience_gives_well_formed_notes_at_any_scale(frames):
    salience = np.random.default_rng(frames).random((88, frames)) ** 20
    notes = Tracker().notes(salience)
    assert (len(notes) > 0) == (frames > 3)
    assert np.all((notes.onsets >= 0) & (notes.onsets < notes.offsets))
    assert np.all(notes.offsets <= frames * FRAME_SECONDS)
    for pitch in set(notes.pitches):
        own = notes.pitches == pitch
        assert np.all(notes.offsets[own][:-1] <= notes.onsets[own][1:])
    assert Tracker().notes(salience * 2.0**-30).rows() == notes.rows()
    assert len(Tracker().notes(0 * salience)) == 0
