"""A recording whose notes are likely to be wrong gets a warning, and a piano gets none."""

import numpy as np
import pytest
import soundfile
from scipy import signal

import sparsenmf
from sparsenmf.cli.main import main
from sparsenmf.data.demo import RATE, compose, synthesise
from sparsenmf.data.notes import read_notes
from sparsenmf.piano.survey import survey

NOTES = compose(3, np.random.default_rng(0))
AUDIO = synthesise(NOTES, 3)


@pytest.fixture
def doubts(tmp_path):
    def of(audio, name="a.wav", rate=RATE, is_tuning_given=False, **options):
        soundfile.write(tmp_path / name, audio, rate, **options)
        return " ".join(survey(tmp_path / name).doubts(is_tuning_given))

    return of


def speech(seed, hertz):
    """Syllables of a buzz whose pitch glides, each through two formants."""
    random, syllables = np.random.default_rng(seed), []
    for _ in range(20):
        length = round(random.uniform(0.12, 0.3) * RATE)
        pitch = hertz * np.geomspace(*random.uniform(0.85, 1.2, 2), length)
        sound = np.diff(np.floor(pitch.cumsum() / RATE), prepend=0)
        formants = random.uniform([300, 900], [800, 2200])
        sound = sum(signal.lfilter(*signal.iirpeak(each, 5, RATE), sound) for each in formants)
        syllables += [sound * np.hanning(length), np.zeros(800)]
    return np.concatenate(syllables)


def test_a_piano_at_426_hz_gets_both_readings_and_the_option_puts_it_right(tmp_path, capsys):
    soundfile.write(file := tmp_path / "a.wav", synthesise(NOTES, 3, RATE, 426), RATE)
    command = ["transcribe", str(file), "--out", str(tmp_path), "--force"]
    assert main(command) == 0
    warning = capsys.readouterr().err
    assert "a.wav: it is read at A = 451." in warning and "semitone higher" in warning
    option = warning.rstrip(".\n").split()[-2:]
    assert option[0] == "--tuning" and float(option[1]) == pytest.approx(426, abs=0.5)
    assert main([*command, *option]) == 0 and capsys.readouterr().err == ""
    assert sparsenmf.score(NOTES, read_notes(tmp_path / "a.mid")).loc["note", "f"] > 90


@pytest.mark.parametrize(
    ("tuning", "said"), [(423, "higher"), (429, "lower"), (454, "lower"), (432, ""), (445, "")]
)
def test_only_a_tuning_near_the_edge_is_doubted(doubts, tuning, said):
    found = doubts(synthesise(NOTES, 3, RATE, tuning))
    assert said in found and bool(found) == bool(said)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.ogg"])
@pytest.mark.parametrize("gain", [4, 20])
def test_clipping_is_found_at_any_level_and_after_lossy_coding(doubts, name, gain):
    loud = gain * AUDIO / np.abs(AUDIO).max()
    assert "clipped" in doubts(0.3 * loud.clip(-1, 1), name)


def test_clipping_is_found_on_one_side_of_one_channel(doubts):
    assert "clipped" in doubts(np.column_stack([AUDIO, AUDIO.clip(max=AUDIO.max() / 4)]))


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "FLOAT"])
@pytest.mark.parametrize("peak", [1, 0.52, 0.05])
def test_a_clean_take_is_not_doubted_at_any_level(doubts, peak, subtype):
    assert doubts(peak * AUDIO / np.abs(AUDIO).max(), subtype=subtype) == ""


@pytest.mark.parametrize(("seed", "hertz"), [(0, 100), (1, 140), (2, 220)])
def test_speech_does_not_sound_like_a_piano(doubts, seed, hertz):
    assert "does not sound like a piano" in doubts(speech(seed, hertz), is_tuning_given=True)


def test_python_warns_too_but_not_of_noise_that_gives_no_notes():
    noise = np.random.default_rng(0).normal(0, 0.1, RATE)
    with pytest.warns(UserWarning, match="Array 1: it does not sound like a piano") as caught:
        sparsenmf.transcribe([noise, speech(0, 200)[: 2 * RATE]], RATE)
    assert len(caught) == 1


def test_no_real_piano_is_doubted(real_data):
    smallest = sorted(real_data.glob("maps*/**/MAPS_*.flac"), key=lambda path: path.stat().st_size)
    for path in [*smallest[:6], real_data / "maps" / "MAPS_ISOL_CH0.1_F_ENSTDkCl.wav"]:
        assert survey(path).doubts(is_tuning_given=False) == [], path
