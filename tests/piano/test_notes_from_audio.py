"""Tuning, the gate on noise, and the comparison of notes."""

import mir_eval
import numpy as np
import pytest
import soundfile

from sparsenmf import erbt
from sparsenmf.data.audio import read_audio
from sparsenmf.data.demo import compose, synthesise
from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.erb import FRAME_SECONDS
from sparsenmf.piano.comparison import frame_counts, note_counts
from sparsenmf.piano.survey import survey
from sparsenmf.piano.tones import tonal_frames
from sparsenmf.piano.truth import piano_roll


@pytest.mark.parametrize("tuning", [429, 432, 440, 446, 451])
def test_tuning(tmp_path, tuning):
    notes = compose(5, np.random.default_rng(tuning))
    soundfile.write(tmp_path / "a.wav", synthesise(notes, 5, 22_050, tuning), 22_050)
    assert survey(tmp_path / "a.wav").tuning == pytest.approx(tuning, abs=0.5)


def test_tuning_follows_a_real_piano_played_at_another_speed(real_data, tmp_path):
    audio, rate = read_audio(real_data / "maps" / "MAPS_MUS-alb_se2_ENSTDkCl.flac", 20)
    estimates = []
    for tuning in (440, 432, 446):
        soundfile.write(tmp_path / "a.wav", audio.T, round(rate * tuning / 440))
        estimates.append(survey(tmp_path / "a.wav").tuning - tuning)
    assert np.abs(estimates).max() < 1.5 and np.ptp(estimates) < 0.5


def test_only_the_tone_in_noise_is_tonal():
    noise = np.random.default_rng(0).normal(0, 0.003, 10 * 16_000)
    audio = synthesise(Notes.from_rows([(4, 5, 60, 80)]), 10) + noise + 0.1 * noise.cumsum()
    times = np.flatnonzero(tonal_frames(erbt(audio, 16_000)[0])) * FRAME_SECONDS
    assert 3.6 < times.min() < 4 and 5 < times.max() < 5.5


def test_every_key_of_a_real_piano_is_tonal(real_data):
    scale = real_data / "maps" / "MAPS_ISOL_CH0.1_F_ENSTDkCl.wav"
    spectrogram, _ = erbt(*read_audio(scale))
    roll = piano_roll(read_notes(scale.with_suffix(".txt")), spectrogram.shape[1])
    assert (roll & tonal_frames(spectrogram[:398])).any(axis=1).all()


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_mir_evals_on_whole_lists(seed):
    random = np.random.default_rng(seed)

    def draw(count):
        onsets = random.uniform(0, 4, count)
        offsets = onsets + random.uniform(0.02, 0.3, count)
        return Notes(onsets, offsets, random.integers(58, 63, count), np.full(count, 64))

    pair = draw(120), draw(90)
    notes = [
        part
        for each in pair
        for part in (np.c_[each.onsets, each.offsets], mir_eval.util.midi_to_hz(each.pitches))
    ]
    for ratio in (None, 0.2):
        expected = mir_eval.transcription.precision_recall_f1_overlap(*notes, offset_ratio=ratio)
        found = note_counts(*pair, offsets=bool(ratio)).percentages()
        assert min(found) > 0 and found == pytest.approx(100 * np.array(expected[:3]))

    times = (np.arange(200) + 0.5) * FRAME_SECONDS
    played, heard = (
        [np.unique(hertz[(spans[:, 0] <= time) & (time < spans[:, 1])]) for time in times]
        for spans, hertz in (notes[:2], notes[2:])
    )
    expected = mir_eval.multipitch.metrics(times, played, times, heard)[:2]
    assert frame_counts(*pair).percentages()[:2] == pytest.approx(100 * np.array(expected))
