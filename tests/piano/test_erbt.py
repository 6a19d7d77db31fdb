import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve, hilbert

from sparsenmf import InputError, erb, erbt
from sparsenmf.piano.erbt import FLOOR, erbt_file

CENTRES = erb.centres()


def tone(hertz, rate, seconds=2.0):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def filtered_in_time(audio, bins):
    """The definition, at 44.1 kHz."""
    analytic = hilbert(np.pad(audio, 44_100))
    rows = []
    for centre in CENTRES[bins]:
        seconds = 1 / erb.spacing(centre)
        time = np.arange(-int(seconds * 22_050), int(seconds * 22_050) + 1) / 44_100
        window = np.cos(np.pi * time / seconds) ** 2
        taps = window / window.sum() * np.exp(2j * np.pi * centre * time)
        output = fftconvolve(analytic, taps, "same")[44_100:-44_100]
        rows.append(np.linalg.norm(output.reshape(-1, 1024), axis=1))
    return np.array(rows)


def test_matches_filtering_in_time_across_a_chunk_edge():
    audio = np.random.default_rng(0).normal(size=430 * 1024) * np.linspace(0.3, 1, 430 * 1024)
    bins = [5, 20, 100, 250, 397, 511]
    expected = filtered_in_time(audio, bins)
    errors = np.abs(erbt(audio, 44_100)[0][bins] - expected).max(axis=1)
    assert np.all(errors < 0.01 * expected.max(axis=1))


def test_thirty_seconds_at_16_khz():
    spectrogram, centres = erbt(0.5 * tone(CENTRES[150], 16_000, 30), 16_000)
    assert spectrogram.shape == (398, 1292)
    assert spectrogram.dtype == np.float32 and spectrogram.flags.f_contiguous
    np.testing.assert_array_equal(centres, CENTRES[:398])
    # A Hann window's gain is 1 at its centre, 1/2 one spacing away and 0 at two.
    steady = spectrogram[:, 12:-12]
    np.testing.assert_allclose(steady[150], 16, rtol=1e-3)
    np.testing.assert_allclose(steady[[149, 151]], 8, rtol=0.01)
    assert steady[[148, 152]].max() < 0.1


@pytest.mark.parametrize("rate", [8_000, 22_050, 44_100, 48_000, 96_000, 12_345.6])
def test_every_rate_gives_the_same_rows(rate):
    def chirp(rate):
        time = np.arange(round(2 * rate)) / rate
        return np.sin(np.pi * time / 2) ** 2 * np.sin(2 * np.pi * (100 * time + 700 * time**2))

    reference, spectrogram = erbt(chirp(16_000), 16_000)[0], erbt(chirp(rate), rate)[0]
    assert spectrogram.shape == (erb.bin_count(rate), 87)
    np.testing.assert_allclose(spectrogram[:320], reference[:320], atol=0.005 * reference.max())


def test_channels_add_in_power_even_in_opposite_phase():
    sound = tone(440, 8_000)
    stereo = erbt([3 * sound, -4 * sound], 8_000)[0]
    np.testing.assert_allclose(stereo, 5 * erbt(sound, 8_000)[0], atol=1e-3)


def test_a_click_stays_in_its_frame_and_does_not_wrap_around():
    audio = np.zeros(399 * 256)
    audio[-128] = 1
    spectrogram = erbt(audio, 11_025)[0]
    assert np.all(spectrogram[10:].argmax(axis=1) == 398)
    assert spectrogram[10:, :380].max() < 1e-3 * spectrogram[10:, 398].min()


@pytest.mark.parametrize("scale", [1e-6, 1e25])
def test_linear_in_level(scale):
    sound = tone(CENTRES[150], 8_000)
    assert erbt(scale * sound, 8_000)[0][150, 40] == pytest.approx(32 * scale, rel=1e-3)


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (1, 1), (256, 1), (257, 2)])
def test_silence_lies_on_the_floor(samples, frames):
    spectrogram = erbt(np.zeros(samples, np.int16), 11_025)[0]
    assert spectrogram.shape[1] == frames
    assert np.all(spectrogram == np.float32(FLOOR))


def test_a_streamed_file_equals_the_array(tmp_path):
    audio = np.random.default_rng(0).uniform(-1, 1, (2, 35 * 8_000)).astype(np.float32)
    soundfile.write(tmp_path / "a.wav", audio.T, 8_000, subtype="FLOAT")
    np.testing.assert_array_equal(erbt_file(tmp_path / "a.wav")[0], erbt(audio, 8_000)[0])
    opening = erbt_file(tmp_path / "a.wav", 1, bins=100)[0]
    np.testing.assert_allclose(opening, erbt(audio[:, :8_000], 8_000)[0][:100], rtol=1e-5)


def test_tuning_moves_the_filters(tmp_path):
    soundfile.write(tmp_path / "a.wav", 0.5 * tone(CENTRES[300] * 432 / 440, 16_000), 16_000)
    assert erbt_file(tmp_path / "a.wav", tuning=432)[0][300, 40] == pytest.approx(16, rel=1e-3)


@pytest.mark.parametrize(
    ("audio", "rate", "message"),
    [
        (np.zeros((1000, 2)), 8_000, r"pass audio\.T"),
        (np.zeros((1, 1, 9)), 8_000, "shaped"),
        (np.zeros(9, complex), 8_000, "real numbers"),
        ([0, np.inf], 8_000, "NaN or infinite"),
        ([0, 1], 44.1, "sample rate is 44.1"),
        ([0, 1], None, "sample rate is None"),
    ],
)
def test_bad_input(audio, rate, message):
    with pytest.raises(InputError, match=message):
        erbt(audio, rate)
