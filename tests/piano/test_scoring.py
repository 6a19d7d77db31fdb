import librosa
import mir_eval
import numpy as np
import pytest

from sparsenmf import InputError, erb
from sparsenmf.data.notes import Notes
from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.piano.labels import isolated_note_dictionary, label_atoms, label_from_truth
from sparsenmf.piano.salience import salience
from sparsenmf.piano.scoring import best_f, f_measure, heldout_f, sweep_counts
from sparsenmf.piano.truth import piano_roll


def test_a_key_is_down_where_the_frame_centre_lies_in_the_note():
    spans = [(0.5, 2.5, 21), (3.6, 4.4, 22), (4.4, 99, 108), (0, 9, 20), (0, 9, 109)]
    rows = [(on * FRAME_SECONDS, off * FRAME_SECONDS, pitch, 64) for on, off, pitch in spans]
    roll = piano_roll(Notes.from_rows(rows), 6)
    assert np.argwhere(roll).tolist() == [[0, 0], [0, 1], [87, 4], [87, 5]]


@pytest.mark.parametrize("bins", [398, 512])
@pytest.mark.parametrize("divide", [True, False])
def test_comb_follows_the_papers_formula(bins, divide):
    atoms = np.random.default_rng(bins).random((bins, 40)) ** 30
    strengths = []
    for fundamental in librosa.midi_to_hz(KEYS):
        nearest = [np.abs(erb.centres() - r * fundamental).argmin() for r in range(1, 11)]
        # Partials count within the paper's 512 bins, also where the data has fewer.
        inside = [row for r, row in enumerate(nearest, 1) if r * fundamental < 21_850]
        total = sum(atoms[row - 1 : row + 2].sum(0) / r**0.5 for r, row in enumerate(inside, 1))
        strengths.append(total / len(inside) if divide else total)
    np.testing.assert_array_equal(label_atoms(atoms, divide=divide), KEYS[np.argmax(strengths, 0)])


def test_truth_labels_follow_the_key_that_sounds_with_an_atom():
    random = np.random.default_rng(0)
    roll = random.random((88, 400)) < 0.1
    roll[0] = np.arange(400) % 4 > 0  # a key that is nearly always down must not win
    activations = np.vstack([roll[[40, 3]] + 0.1 * random.random((2, 400)), np.zeros(400)])
    atoms = random.random((398, 3))
    assert label_from_truth(atoms, activations, roll).tolist() == [61, 24, label_atoms(atoms)[2]]


def test_isolated_note_atoms_are_means_and_need_every_key():
    spectrogram = np.random.default_rng(0).random((5, 176))
    roll = np.tile(np.eye(88, dtype=bool), 2)
    expected = (spectrogram[:, :88] + spectrogram[:, 88:]) / 2
    np.testing.assert_allclose(isolated_note_dictionary(spectrogram, roll), expected, rtol=1e-6)
    roll[39] = False
    with pytest.raises(InputError, match="never play MIDI pitch 60"):
        isolated_note_dictionary(spectrogram, roll)


def test_salience_is_equation_17():
    random = np.random.default_rng(0)
    atoms, weights = random.random((30, 50)), random.random((50, 7))
    pitches = random.integers(55, 70, 50)
    expected = [
        np.linalg.norm(atoms[:, pitches == k] @ weights[pitches == k], axis=0) for k in KEYS
    ]
    np.testing.assert_allclose(salience(atoms, weights, pitches), expected, rtol=1e-6)


@pytest.mark.parametrize("gamma", [-30, -12, 0])
def test_pooled_f_matches_mir_eval(gamma):
    random = np.random.default_rng(1)
    rolls = [random.random((88, frames)) < 0.05 for frames in (30, 70)]
    saliences = [len(roll.T) * (roll + 0.1) * random.random(roll.shape) ** 3 for roll in rolls]
    counts = [sweep_counts(s, roll, [gamma]) for s, roll in zip(saliences, rolls, strict=True)]

    def frequencies(rolls):
        return [librosa.midi_to_hz(KEYS[frame]) for frame in np.hstack(rolls).T]

    found = [s >= s.max() * librosa.db_to_amplitude(gamma) for s in saliences]
    times = np.arange(100) * FRAME_SECONDS
    scores = mir_eval.multipitch.evaluate(times, frequencies(rolls), times, frequencies(found))
    expected = 100 * mir_eval.util.f_measure(scores["Precision"], scores["Recall"])
    assert 0 < expected < 100
    assert best_f(np.array(counts))[0] == pytest.approx(expected)


def test_silence_finds_nothing_and_a_given_maximum_sets_the_threshold():
    roll = np.eye(88, 3, dtype=bool)
    assert sweep_counts(np.zeros((88, 3)), roll, [-20]).tolist() == [[0, 0, 3]]
    assert sweep_counts(roll * 1.0, roll, [-21, -19], maximum=10).tolist() == [[3, 0, 0], [0, 0, 3]]
    assert f_measure([0, 0, 0]) == 0


def test_heldout_gamma_comes_from_the_other_pieces():
    counts = np.array([[[10, 0, 0], [5, 0, 5]], [[10, 20, 0], [10, 0, 0]]])
    assert best_f(counts) == (pytest.approx(100 * 30 / 35), 1)
    assert heldout_f(counts) == pytest.approx(100 * 30 / 55)
    assert np.isnan(heldout_f(counts[:1]))
