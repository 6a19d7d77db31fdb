"""Check and read audio files and the sound of videos, through FFmpeg's libraries."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.data.audio_ends import Ending, find_ending, mp3_tag_samples, repeats_header
from sparsenmf.errors import InputError

_BLOCK_SAMPLES = 1 << 18
_HEADER_BYTES = 1 << 14
_JITTER_SECONDS = 0.02  # by which a video may misdate a frame of its sound
_JUMP_SECONDS = 10  # in a broadcast or camcorder stream, a longer gap is a new clip's own clock
# FFmpeg looks for sound in only the first 5 MB or so. It holds in memory all that it looks through.
_LONG_SEARCH = {"probesize": "250M", "analyzeduration": str(3600 * 10**6)}
# The formats that state their length, and the seconds by which a whole file may fall short of it.
_SLACK_SECONDS = {"flac": 0, "au": 0, "ogg": 0.1, "mp3": 0, "mov": 0.1}


class AudioInfo(NamedTuple):
    rate: int
    channels: int
    samples: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    def first(self, seconds: float | None) -> int:
        """How many samples the opening ``seconds`` hold; all of them for None."""
        return self.samples if seconds is None else min(self.samples, round(seconds * self.rate))


_checked: dict[tuple[object, ...], AudioInfo] = {}  # since a check decodes the whole file


def describe_audio(path: str | Path) -> AudioInfo:
    """What a file's header claims or FFmpeg guesses, with 0 samples if neither gives a length."""
    with _opened(path) as stream:
        rate, channels = _layout(stream.codec_context)
        return AudioInfo(rate, channels, round(_seconds(stream) * rate))


def check_audio(path: str | Path, most_seconds: float = math.inf) -> AudioInfo:
    """Count a file's samples by decoding it, and refuse one that is not audio or is cut short.

    Counting and checking stop once the audio is longer than ``most_seconds``.
    """
    with _opened(path) as stream:
        status = Path(path).stat()
        version = (Path(path).resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if version in _checked:
            return _checked[version]
        (rate, channels), samples = _layout(stream.codec_context), 0
        kind = stream.container.format.name.split(",")[0]
        # FFmpeg's length of an MP3 may be a guess from its size.
        stated = mp3_tag_samples(Path(path)) / rate if kind == "mp3" else _seconds(stream)
        for silence, frame in _timed_frames(path, stream):
            if not samples:
                rate, channels = _layout(frame)
                stated += silence / rate
            elif (rate, channels) != _layout(frame):
                raise InputError(
                    f"{path} changes its sample rate or channels at {samples / rate:.1f} s, as "
                    "joined files may. Give its parts one by one."
                )
            samples += silence + frame.samples
            if samples > most_seconds * rate:
                return AudioInfo(rate, channels, samples)
        if samples < round((stated - _SLACK_SECONDS.get(kind, stated)) * rate):
            raise _damaged(path)
        if (not samples and status.st_size > _HEADER_BYTES) or repeats_header(Path(path)):
            raise _overlong(path)
        if (tracks := len(stream.container.streams.audio)) > 1:
            warnings.warn(f"{path}: read only the first of {tracks} audio tracks.", stacklevel=2)
    if find_ending(Path(path))[0] is Ending.UNFINISHED:
        warnings.warn(f"{path}: its header is unfinished, so it is read to the end.", stacklevel=2)
    return _checked.setdefault(version, AudioInfo(rate, channels, samples))


def audio_blocks(path: str | Path, samples: int) -> Iterator[np.ndarray]:
    """The first ``samples`` of a checked file as float32 blocks, channels x samples."""
    with _opened(path) as stream:
        arrays = _arrays(path, stream)
        parts: list[np.ndarray] = []
        for start in range(0, samples, _BLOCK_SAMPLES):
            wanted, held = min(_BLOCK_SAMPLES, samples - start), sum(map(len, parts))
            while held < wanted:
                if (array := next(arrays, None)) is None:
                    raise _damaged(path)
                parts.append(array)
                held += len(array)
            joined = np.concatenate(parts)
            block, parts = _as_float(joined[:wanted]), [joined[wanted:]]
            if not np.isfinite(block).all():
                raise _damaged(path)
            yield block.T


def read_audio(path: str | Path, seconds: float | None = None) -> tuple[np.ndarray, int]:
    """A file's opening ``seconds``, or all of it, as float32 channels x samples, and its rate."""
    info = check_audio(path)
    blocks = [np.empty((info.channels, 0), np.float32), *audio_blocks(path, info.first(seconds))]
    return np.concatenate(blocks, axis=1), info.rate


def _arrays(path: str | Path, stream: Any) -> Iterator[np.ndarray]:
    """Samples x channels, of the type that the decoder gives."""
    for silence, frame in _timed_frames(path, stream):
        array = frame.to_ndarray().T.reshape(frame.samples, -1)
        for done in range(0, silence, _BLOCK_SAMPLES):
            shape = min(_BLOCK_SAMPLES, silence - done), array.shape[1]
            yield np.full(shape, 128 * (array.dtype.kind == "u"), array.dtype)
        yield array


def _as_float(samples: np.ndarray) -> np.ndarray:
    """Scale whole numbers to [-1, 1). Only 8-bit samples are unsigned."""
    values = samples.astype(np.float32, order="C")
    if samples.dtype.kind == "f":
        return values
    values /= 2.0 ** (8 * samples.itemsize - 1)
    return values - 1 if samples.dtype.kind == "u" else values


def _not_audio(path: str | Path) -> InputError:
    return InputError(
        f"{path} cannot be read as audio. Give a whole audio file, such as WAV, FLAC or MP3, or a "
        "video that has sound. A playlist is not followed."
    )


def _damaged(path: str | Path) -> InputError:
    return InputError(f"{path} is cut short or damaged. Copy or export it again.")


def _overlong(path: str | Path) -> InputError:
    return InputError(
        f"{path} holds more than its header states, as a joined or unfinished recording does. "
        "Give its parts one by one, or export it again."
    )


class _File(io.FileIO):
    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """FFmpeg tries impossible places, and expects an error code. PyAV would raise instead."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


@contextmanager
def _opened(path: str | Path) -> Iterator[Any]:
    """The first audio stream of a file."""
    import av

    if not Path(path).is_file():
        raise InputError(f"There is no audio file at {path}. Check the path.")
    ending, span = find_ending(Path(path))
    if ending is Ending.CUT:
        raise _damaged(path)
    if ending is Ending.OVERLONG:
        raise _overlong(path)
    # FFmpeg gets an open file and no way to open another, so it cannot follow a playlist.
    options = {"protocol_whitelist": "none"}
    part = span and f"subfile,,start,{span.start},end,{span.stop},,:file:{Path(path).absolute()}"
    if part:
        options = {"format_whitelist": "wav,w64,aiff,ogg"}
    if ending is Ending.UNFINISHED:
        options["ignore_length"] = "1"
    # Before version 19, PyAV fails on tags that are not UTF-8 unless it is told not to.
    lenient: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    with _File(str(path)) as file, ExitStack() as closing:
        for attempt in (options, options | _LONG_SEARCH):
            file.seek(0)
            try:
                container = av.open(part or file, "r", container_options=attempt, **lenient)
            except av.FFmpegError as error:
                raise _not_audio(path) from error
            closing.enter_context(container)
            stream = next(iter(container.streams.audio), None)
            if stream is not None and stream.codec_context and stream.codec_context.sample_rate:
                break
            closing.close()
        else:
            raise _not_audio(path)
        stream.codec_context.thread_count = 1
        if stream.codec_context.name == "flac":
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        elif (container.format.name, stream.codec_context.name) == ("caf", "alac"):
            # FFmpeg would trim padding from the last frame, which has none.
            stream.codec_context.options = {"flags2": "+skip_manual"}
        try:
            yield stream
        except av.FFmpegError as error:
            raise _damaged(path) from error


def _timed_frames(path: str | Path, stream: Any) -> Iterator[tuple[int, Any]]:
    """Each frame, after the samples of silence that keep a video's sound on the player's clock."""
    import av

    container = stream.container
    cover = av.stream.Disposition.attached_pic
    is_video = any(not video.disposition & cover for video in container.streams.video)
    may_jump = container.format.flags & av.format.Flags.ts_discont.value
    clock, has_begun = (container.start_time or 0) / av.time_base, False
    for frame in _frames(path, stream):
        gap = frame.time - clock if is_video and frame.time is not None else 0
        if has_begun and may_jump and not -1 < gap < _JUMP_SECONDS:
            clock, gap = frame.time, 0
        silence = round(gap * frame.sample_rate) if gap > _JITTER_SECONDS * has_begun else 0
        clock, has_begun = clock + (silence + frame.samples) / frame.sample_rate, True
        yield silence, frame


def _frames(path: str | Path, stream: Any) -> Iterator[Any]:
    """Decoded frames. Some formats find their way again after a tag or damage, with a warning."""
    import av

    kind, has_skipped = stream.container.format.name, False
    for packet in stream.container.demux(stream):
        if kind == "caf" and packet.is_corrupt:  # the only sign that it is cut
            raise _damaged(path)
        if not packet.size and packet.dts is not None:  # a decoder would take it for the end
            continue
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if kind not in ("mp3", "mpeg", "mpegts"):
                raise
            has_skipped = True
            continue
        if frames and has_skipped:
            warnings.warn(f"{path}: skipped a damaged part, or a tag amid the audio.", stacklevel=1)
        has_skipped = kind == "flac" and packet.pts is None
        yield from frames


def _layout(source: Any) -> tuple[int, int]:
    """The sample rate and number of channels of a decoder or a frame."""
    return source.sample_rate, source.layout.nb_channels


def _seconds(stream: Any) -> float:
    return float(stream.duration * stream.time_base) if stream.duration else 0
