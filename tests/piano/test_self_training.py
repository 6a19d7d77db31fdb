"""String templates, and what self-training makes of them on a synthesised piano."""

import numpy as np
import pytest

from sparsenmf import erb, erbt
from sparsenmf.data.demo import compose, synthesise
from sparsenmf.data.notes import Notes
from sparsenmf.piano import method
from sparsenmf.piano.comparison import note_counts
from sparsenmf.piano.self_training import NO_PITCH, Learner
from sparsenmf.piano.templates import key_templates, partials
from sparsenmf.piano.tracking import Tracker

NOTES = compose(6, np.random.default_rng(0))


def quiet(share):
    pass


def spectrogram_of(notes, seconds):
    spectrogram, _ = erbt(synthesise(notes, seconds), 16_000)
    return spectrogram / spectrogram.max()


@pytest.fixture(scope="module")
def piece():
    return spectrogram_of(NOTES, 6)


@pytest.fixture(scope="module")
def atoms(piece):
    return Learner().learn([piece], 0, quiet)


def test_stiffness_stretches_all_partials_but_the_first():
    np.testing.assert_allclose(partials(69, stiff=False)[:3], [440, 880, 1320])
    stretch = partials(69) / partials(69, stiff=False)
    assert stretch[0] == pytest.approx(1) and np.all(np.diff(stretch) > 0)


@pytest.mark.parametrize("key", [30, 48, 69, 90])
def test_a_mask_holds_the_energy_of_its_key_and_not_of_the_next(key):
    power = spectrogram_of(Notes.from_rows([(0, 0.6, key, 90)]), 0.6)[:, 12] ** 2
    _, masks = key_templates(len(power))
    own, next_up = (power @ masks / power.sum())[[key - 21, key - 19]]
    assert own > 0.98 and next_up < 0.6


def test_atoms_keep_to_their_partials_and_unplayed_keys_to_their_templates(piece, atoms):
    assert atoms.pitches[:88].tolist() == erb.KEYS.tolist()
    assert set(atoms.pitches[88:]) == {NO_PITCH}
    np.testing.assert_allclose(atoms.dictionary.sum(axis=0), 1, rtol=1e-4)
    assert not atoms.dictionary[:, :88][~key_templates(len(piece))[1]].any()
    untrained = Learner(rounds=0).learn([piece], 0, quiet).dictionary
    np.testing.assert_allclose(atoms.dictionary[:, :10], untrained[:, :10], atol=1e-6)


def test_training_brings_atoms_nearer_to_notes_that_it_never_heard_alone(piece, atoms):
    untrained = Learner(rounds=0).learn([piece], 0, quiet)
    distances = []
    for key in np.unique(NOTES.pitches):
        alone = spectrogram_of(Notes.from_rows([(0, 0.5, key, 90)]), 0.5)[:, 4:16].mean(axis=1)
        alone **= Learner.exponent
        guesses = np.array([each.dictionary[:, key - 21] for each in (untrained, atoms)])
        cosines = guesses @ alone / np.linalg.norm(guesses, axis=1) / np.linalg.norm(alone)
        distances.append(np.arccos(cosines))
    before, after = np.mean(distances, axis=0)
    assert after < 0.8 * before


def test_the_notes_are_found(piece, atoms):
    found = Tracker().notes(Learner().saliences(piece, atoms, quiet))
    assert note_counts(NOTES, found).percentages()[2] > 90


def test_a_seed_fixes_the_atoms(piece):
    first, again, other = (
        Learner(rounds=1).learn([piece[:, :60]], seed, quiet).dictionary for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_refitting_in_blocks_changes_nothing(piece, atoms, monkeypatch):
    whole = Learner().saliences(piece, atoms, quiet)
    monkeypatch.setattr("sparsenmf.piano.self_training._REFIT_FRAMES", 100)
    shares = []
    blocked = Learner().saliences(piece, atoms, shares.append)
    np.testing.assert_allclose(blocked, whole, atol=1e-3 * whole.level.max())
    assert len(shares) == 3 and shares[-1] == 1


def test_long_audio_is_sampled_from_end_to_end_and_silence_is_left_out(piece, monkeypatch):
    monkeypatch.setattr(method, "_EXCERPT_FRAMES", 50)
    monkeypatch.setattr(method, "_LEARNING_FRAMES", 150)
    chosen = method.excerpts([np.full((len(piece), 500), 1e-9, np.float32), piece[:, :250]])
    np.testing.assert_array_equal(np.hstack(chosen), piece[:, np.r_[0:50, 100:150, 200:250]])
