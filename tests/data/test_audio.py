import av
import numpy as np
import pytest
import soundfile

from sparsenmf import InputError
from sparsenmf.data import audio
from sparsenmf.data.audio import check_audio, read_audio

RATE = 22_050
SOUND = 0.3 * np.sin(np.arange(3 * RATE)[:, None] ** 1.2 * [0.01, 0.02])
SUFFIXES = ["wav", "flac", "ogg", "mp3", "aiff", "rf64", "w64", "caf"]


def write(path, **options):
    soundfile.write(path, SOUND, RATE, **options)
    return path


def encode(path, codec="aac", tracks=1, **options):
    with av.open(str(path), "w", options=options) as file:
        for stream in [file.add_stream(codec, RATE, bit_rate=96_000) for _ in range(tracks)]:
            planes = np.ascontiguousarray(SOUND.T, np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", "stereo")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def id3(size):
    sizes = bytes(size >> shift & 127 for shift in (21, 14, 7, 0))
    return b"ID3\x03\0\0" + sizes + np.random.default_rng(0).bytes(size)


def assert_is_sound(path, atol=1e-4):
    samples, rate = read_audio(path)
    assert rate == RATE
    np.testing.assert_allclose(samples.T, SOUND, atol=atol)


@pytest.mark.parametrize("channels", [1, 2, 8])
@pytest.mark.parametrize(
    "kind",
    [
        *(f"wav {name}" for name in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *("flac PCM_S8", "flac PCM_16", "flac PCM_24", "aiff PCM_S8", "aiff PCM_24"),
    ],
)
def test_lossless_samples_equal_those_of_libsndfile(tmp_path, kind, channels):
    suffix, subtype = kind.split()
    path = tmp_path / f"é 100%d: a,b.{suffix}"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (5001, channels)), RATE, subtype)
    expected = soundfile.read(path, dtype="float32", always_2d=True)[0].T
    np.testing.assert_array_equal(read_audio(path)[0], expected, strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_blocks_join_up_to_one_whole_read(tmp_path, monkeypatch, capfd, suffix):
    monkeypatch.setattr(audio, "_BLOCK_SAMPLES", 5000)
    path = write(tmp_path / f"a.{suffix}")
    assert check_audio(path) == (RATE, 2, len(SOUND))
    whole = soundfile.read(path, dtype="float32")[0].T
    np.testing.assert_allclose(read_audio(path)[0], whole, atol=1e-5)
    np.testing.assert_allclose(read_audio(path, seconds=1)[0], whole[:, :RATE], atol=1e-5)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_file_is_named(tmp_path, suffix):
    path = write(tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"cut\.{suffix} is cut short"):
        check_audio(path)


@pytest.mark.parametrize(("suffix", "codec"), [("mka", "flac"), ("mkv", "aac"), ("wma", "wmav2")])
def test_matroska_and_wma_are_read_whole_or_named_as_cut(tmp_path, suffix, codec):
    path = encode(tmp_path / f"a.{suffix}", codec)
    assert check_audio(path).seconds == pytest.approx(3, abs=0.1)
    content = path.read_bytes()
    for kept in (30, len(content) // 2, len(content) * 9 // 10):
        path.write_bytes(content[:kept])
        with pytest.raises(InputError, match="cut short"):
            check_audio(path)


def test_matroska_from_a_live_recorder_states_no_size(tmp_path):
    assert_is_sound(encode(tmp_path / "a.mka", "flac", live="1"))


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
def test_an_mp3_may_lack_its_padding_but_no_more(tmp_path, rate):
    path = tmp_path / "a.mp3"
    for length in range(20_000, 21_200, 100):
        soundfile.write(path, SOUND[:length], rate, bitrate_mode="CONSTANT", compression_level=0.5)
        assert check_audio(path).samples == length
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(InputError, match="cut short"):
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


@pytest.mark.filterwarnings("ignore:.*a tag amid the audio")
@pytest.mark.parametrize("tag", [b"", id3(40_000)], ids=["bare", "tagged"])
@pytest.mark.parametrize("seconds", [0.1, 3])
def test_joined_mp3_files_are_read_to_the_end(tmp_path, tag, seconds):
    path, loud = tmp_path / "a.mp3", 2 * SOUND[: round(seconds * RATE)]
    first = write(path).read_bytes()
    soundfile.write(path, loud, RATE)
    path.write_bytes(tag + first + tag + path.read_bytes())
    samples = read_audio(path)[0]
    assert np.sum(samples**2) == pytest.approx(np.sum(SOUND**2) + np.sum(loud**2), rel=0.04)


def test_joined_files_that_cannot_be_read_as_one_are_refused(tmp_path):
    wav, mp3 = write(tmp_path / "a.wav"), tmp_path / "a.mp3"
    wav.write_bytes(2 * wav.read_bytes())
    with pytest.raises(InputError, match="holds more than its header states"):
        check_audio(wav)
    first = write(mp3).read_bytes()
    soundfile.write(mp3, SOUND, 44_100)
    mp3.write_bytes(first + mp3.read_bytes())
    with pytest.raises(InputError, match="changes its sample rate or channels at 3"):
        check_audio(mp3)


def test_m4a(tmp_path):
    encode(tmp_path / "a.m4a")
    samples, rate = read_audio(tmp_path / "a.m4a", seconds=3)
    assert rate == RATE
    assert np.std(samples.T - SOUND) < 0.1 * np.std(SOUND)
    encode(tmp_path / "two.m4a", tracks=2)
    with pytest.warns(UserWarning, match="first of 2 audio tracks"):
        check_audio(tmp_path / "two.m4a")


def test_a_flac_written_to_a_pipe_is_counted(tmp_path):
    path = write(tmp_path / "a.flac")
    content = bytearray(path.read_bytes())
    content[12:18], content[22:42] = bytes(6), bytes(20)  # frame sizes, length and checksum
    path.write_bytes(content)
    assert audio.describe_audio(path).samples == 0
    assert 1 < check_audio(path, most_seconds=1).seconds < 1.5
    assert_is_sound(path)


@pytest.mark.filterwarnings("ignore:.*header is unfinished")
@pytest.mark.parametrize("suffix", ["wav", "rf64"])
@pytest.mark.parametrize("stated", [0, 1000])
def test_a_wav_whose_header_was_never_finished_is_read_whole(tmp_path, suffix, stated):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, SOUND[:stated], RATE)
    start = path.read_bytes()
    path.write_bytes(start + write(path).read_bytes()[len(start) :])
    assert_is_sound(path)


def test_tags_in_a_wav_hide_no_cut_and_need_not_be_utf_8(tmp_path):
    path = write(tmp_path / "a.wav")
    tags = (
        b"LIST" + (4 + 300 * 12).to_bytes(4, "little") + b"INFO" + 300 * b"INAM\4\0\0\0\xe9t\xe9\0"
    )
    body = path.read_bytes()[8:36] + tags + path.read_bytes()[36:]
    path.write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    assert_is_sound(path)
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(InputError, match="cut short"):
        check_audio(path)


@pytest.mark.parametrize("tag", [b"TAG" + bytes(125), id3(70_000)], ids=["v1", "v2"])
@pytest.mark.parametrize("suffix", ["ogg", "flac", "wav"])
def test_a_trailing_tag_changes_nothing(tmp_path, suffix, tag):
    path = write(tmp_path / f"a.{suffix}")
    expected = read_audio(path)[0]
    path.write_bytes(path.read_bytes() + tag)
    np.testing.assert_array_equal(read_audio(path)[0], expected)


@pytest.mark.filterwarnings("ignore:.*skipped a damaged part")
@pytest.mark.parametrize("suffix", ["flac", "ogg"])
def test_damage_in_the_middle_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        check_audio(path)


@pytest.mark.parametrize("content", [b"", b"onset,offset\n" * 50])
@pytest.mark.parametrize("suffix", ["wav", "raw", "mp3", "flac", "m4a"])
def test_not_audio(tmp_path, content, suffix):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.{suffix} cannot be read as audio"):
        check_audio(tmp_path / f"a.{suffix}")


def test_nan_samples(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0, np.nan], RATE, subtype="FLOAT")
    with pytest.raises(InputError, match="damaged"):
        read_audio(tmp_path / "a.wav")


def with_sizes(content, whole=None, samples=None):
    """A plain WAV file that states other sizes."""
    content = bytearray(content)
    for start, size in [(4, whole), (40, samples)]:
        if size is not None:
            content[start : start + 4] = size.to_bytes(4, "little")
    return bytes(content)


@pytest.mark.filterwarnings("ignore:.*header is unfinished")
@pytest.mark.parametrize(
    "change",
    [
        lambda wav: with_sizes(wav, samples=4000),
        lambda wav: with_sizes(wav, whole=0, samples=4000),
        lambda wav: with_sizes(wav, whole=len(wav) + 1000),
        lambda wav: wav + b"iXML\0\1\0\0" + 256 * b"x",
        lambda wav: id3(200) + wav,
    ],
    ids=["stale", "stale in no file", "overstated", "uncounted chunk", "leading tag"],
)
def test_a_wav_gives_all_its_samples_and_nothing_else(tmp_path, change):
    path = write(tmp_path / "a.wav")
    path.write_bytes(change(path.read_bytes()))
    assert_is_sound(path)


def test_silence_does_not_hide_the_rest_of_an_unfinished_wav(tmp_path):
    path, sound = tmp_path / "a.wav", np.vstack([np.zeros((300_000, 2)), SOUND])
    soundfile.write(path, sound, RATE)
    path.write_bytes(with_sizes(path.read_bytes(), 4036, 4000))
    with pytest.warns(UserWarning, match="unfinished"):
        assert check_audio(path).samples == len(sound)


@pytest.mark.parametrize("whole", [0, 100_000 - 8])
def test_a_cut_wav_is_told_by_the_size_of_its_samples(tmp_path, whole):
    path = write(tmp_path / "a.wav")
    path.write_bytes(with_sizes(path.read_bytes()[:100_000], whole))
    with pytest.raises(InputError, match="cut short"):
        check_audio(path)


def test_two_tags_hide_no_cut_in_an_mp3(tmp_path):
    path = write(tmp_path / "a.mp3")
    path.write_bytes(2 * id3(200) + path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        check_audio(path)


@pytest.mark.parametrize("suffix", ["m4a", "wma", "caf", "wav", "aiff", "voc"])
def test_a_joined_file_is_not_read_as_its_first_part(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if codec := {"m4a": "aac", "wma": "wmav2"}.get(suffix):
        encode(path, codec)
    else:
        write(path)
    path.write_bytes(2 * (path.read_bytes() + id3(200) * (suffix == "wav")))
    with pytest.raises(InputError, match="holds more than its header states"):
        check_audio(path)


def test_apple_lossless_keeps_its_last_samples(tmp_path):
    assert_is_sound(write(tmp_path / "a.caf", subtype="ALAC_16"))
