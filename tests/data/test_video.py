"""The sound of videos: any container, on the player's clock, and never a playlist."""

import socket
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from sparsenmf import InputError
from sparsenmf.data.audio import check_audio, read_audio

RATE = 48_000
SOUND = np.zeros(2 * RATE, np.float32)
for second in (0.5, 1.5):
    SOUND[round(second * RATE) :][:4800] = 0.5 * np.sin(np.arange(4800) / 10)


def film(path, codec, picture="mpeg4", late=0.0, lost=(0, 0), picture_late=0.0):
    """Two beeps. The sound starts ``late``, and its packets between the ``lost`` times are gone."""
    with av.open(str(path), "w") as file:
        video = picture and file.add_stream(picture, 25, width=32, height=32)
        sound = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(SOUND[None], "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), round(late * RATE)
        packets = [*sound.encode(frame), *sound.encode(None)]
        packets = [each for each in packets if not lost[0] < each.pts * each.time_base < lost[1]]
        for number in range(round(25 * (3 + late - picture_late)) if picture else 0):
            image = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            image.pts = number + round(25 * picture_late)
            packets += video.encode(image)
        packets += video.encode(None) if picture else []
        file.mux(sorted(packets, key=lambda each: each.dts * each.time_base))
    return path


def beeps(path):
    audio, rate = read_audio(path)
    loud = np.flatnonzero(np.abs(audio[0]) > 0.25) / rate
    return loud[np.diff(loud, prepend=-1) > 0.2].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "kind",
    [
        *(
            "mts ac3 mpeg2video",
            "ts aac mpeg2video",
            "mpg mp2 mpeg2video",
            "mxf pcm_s16le mpeg2video",
        ),
        *(
            "avi pcm_s16le mpeg4",
            "avi mp2 mpeg4",
            "flv aac flv",
            "nut flac mpeg4",
            "ac3 ac3 ",
            "tta tta ",
        ),
    ],
)
def test_any_container_is_read(tmp_path, kind):
    suffix, *codecs = kind.split(" ")
    assert beeps(film(tmp_path / f"a.{suffix}", *codecs)) == pytest.approx([0.5, 1.5], abs=0.03)


@pytest.mark.parametrize("kind", ["mp4 aac", "mov pcm_u8", "mkv flac", "mts ac3"])
def test_sound_that_starts_late_is_on_the_videos_clock(tmp_path, kind):
    suffix, codec = kind.split()
    path = film(tmp_path / f"a.{suffix}", codec, late=0.7)
    assert beeps(path) == pytest.approx([1.2, 2.2], abs=0.01)


@pytest.mark.parametrize("kind", ["mts ac3", "ts aac", "mpg mp2"])
def test_sound_is_found_after_a_long_stretch_of_picture(tmp_path, kind):
    suffix, codec = kind.split()
    path = film(tmp_path / f"a.{suffix}", codec, "mpeg2video", late=12)
    assert beeps(path) == pytest.approx([12.5, 13.5], abs=0.01)


@pytest.mark.parametrize("suffix", ["mkv", "mts"])
def test_a_dropout_does_not_move_the_sound_after_it(tmp_path, suffix):
    path = film(tmp_path / f"a.{suffix}", "ac3", lost=(0.8, 1.2))
    assert beeps(path) == pytest.approx([0.5, 1.5], abs=0.01)


def test_the_clock_starts_with_whichever_track_is_first(tmp_path):
    for name, late in {"a.mts": 60, "b.mts": 59.5}.items():
        path = film(tmp_path / name, "ac3", late=late, picture_late=60)
        assert beeps(path) == pytest.approx([0.5, 1.5], abs=0.01)


@pytest.mark.filterwarnings("ignore:.*skipped a damaged part")
def test_joined_camcorder_clips_follow_each_other(tmp_path):
    clips = [
        film(tmp_path / "a.mts", "ac3", late=at, picture_late=at).read_bytes() for at in (1, 99, 1)
    ]
    (tmp_path / "a.mts").write_bytes(b"".join(clips))
    assert beeps(tmp_path / "a.mts") == pytest.approx(np.arange(6) + 0.5, abs=0.1)


def test_a_cut_avi_is_named(tmp_path):
    path = film(tmp_path / "a.avi", "pcm_s16le")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        check_audio(path)


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("list.m3u8", HLS.format("a.ts")), ("list.mts", "ffconcat version 1.0\nfile a.wav\n")],
)
def test_a_playlist_that_ffmpeg_would_follow_opens_no_other_file(tmp_path, name, text):
    film(tmp_path / "a.ts", "aac")
    soundfile.write(tmp_path / "a.wav", SOUND, RATE)
    (tmp_path / name).write_text(text)
    with av.open(str(tmp_path / name)) as followed:
        assert next(followed.decode(audio=0)).samples
    with pytest.raises(InputError, match="playlist is not followed"):
        check_audio(tmp_path / name)


def test_a_playlist_opens_no_address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "list.m3u8").write_text(HLS.format(address))
        with pytest.raises(InputError, match="playlist is not followed"):
            check_audio(tmp_path / "list.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
