import numpy as np
import pytest
import soundfile

from sparsenmf import InputError
from sparsenmf.data import audio
from sparsenmf.data.audio import check_audio, read_audio

RATE = 22_050
SOUND = 0.3 * np.sin(np.arange(3 * RATE)[:, None] ** 1.2 * [0.01, 0.02])
SUFFIXES = ["wav", "flac", "ogg", "mp3", "aiff"]


def write(path, **options):
    soundfile.write(path, SOUND, RATE, **options)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_blocks_join_up_to_one_whole_read(tmp_path, monkeypatch, capfd, suffix):
    monkeypatch.setattr(audio, "_BLOCK_SAMPLES", 5000)
    path = write(tmp_path / f"a.{suffix}")
    assert check_audio(path) == (RATE, 2, len(SOUND))
    whole = soundfile.read(path, dtype="float32")[0].T
    np.testing.assert_allclose(read_audio(path)[0], whole, atol=1e-6)
    np.testing.assert_allclose(read_audio(path, seconds=1)[0], whole[:, :RATE], atol=1e-6)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_file_is_named(tmp_path, suffix):
    path = write(tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"cut\.{suffix} is cut short"):
        check_audio(path)


def test_a_wav_written_to_a_pipe_is_whole(tmp_path):
    path = write(tmp_path / "a.wav")
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    assert check_audio(path).samples == len(SOUND)


def test_an_mp3_without_a_length_tag_is_whole(tmp_path):
    path = write(tmp_path / "a.mp3", bitrate_mode="CONSTANT", compression_level=0.5)
    cover = b"ID3\x03\0\0" + bytes([0, 1, 0, 0]) + bytes(1 << 14)
    path.write_bytes(cover + path.read_bytes().replace(b"Info", bytes(4), 1))
    assert read_audio(path)[0].shape[1] == pytest.approx(len(SOUND), rel=0.05)


def test_an_mp3_whose_length_is_guessed_too_short_is_refused(tmp_path):
    path = tmp_path / "a.mp3"
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, RATE), RATE)
    loud = path.read_bytes().replace(b"Xing", bytes(4), 1)
    soundfile.write(path, np.zeros(20 * RATE), RATE)
    path.write_bytes(loud + path.read_bytes())
    with pytest.raises(InputError, match="does not state its length"):
        check_audio(path)


@pytest.mark.parametrize("content", [b"", b"onset,offset\n" * 50])
@pytest.mark.parametrize("suffix", ["wav", "raw"])
def test_not_audio(tmp_path, content, suffix):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.{suffix} cannot be read as audio"):
        check_audio(tmp_path / f"a.{suffix}")


def test_nan_samples(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0, np.nan], RATE, subtype="FLOAT")
    with pytest.raises(InputError, match="damaged"):
        read_audio(tmp_path / "a.wav")
