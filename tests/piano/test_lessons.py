"""The altered excerpts on which the tracker's networks are fitted."""

import numpy as np
import pytest

from sparsenmf.data.demo import RATE, synthesise
from sparsenmf.data.notes import Notes
from sparsenmf.erb import pitch_hertz
from sparsenmf.experiments.piano.beyond.versions import Take
from sparsenmf.experiments.piano.replicate.lessons import ALTERATIONS


@pytest.mark.parametrize("alter", ALTERATIONS)
def test_an_altered_note_has_the_pitch_and_onset_of_its_label(alter):
    notes = Notes.from_rows([(1, 2, 69, 100)])
    take = alter(Take(synthesise(notes, 2)[None], RATE, notes), np.random.default_rng(0))
    audio = take.audio[0]
    hertz = np.abs(np.fft.rfft(audio)).argmax() * take.rate / len(audio)
    assert hertz == pytest.approx(pitch_hertz(take.notes.pitches[0]), rel=0.015)
    onset = (np.abs(audio) > 0.2 * audio.max()).argmax() / take.rate
    assert onset == pytest.approx(take.notes.onsets[0], abs=0.005)
