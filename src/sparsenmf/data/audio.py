"""Check and read audio files: WAV, FLAC, OGG, MP3 and whatever else libsndfile decodes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from sparsenmf.errors import InputError

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff")

_BLOCK_SAMPLES = 1 << 18
_UNKNOWN_LENGTH = 2**63 - 1
# libsndfile reads what there is of a cut WAV, AIFF or OGG file, and tells only its log.
_SHORT_CHUNK = re.compile(r"(?:data|SSND) : (\d+) \(should be (\d+)\)")
_SHORT_OGG = re.compile(r"lacks an end-of-stream bit|Junk after the last page")
_PIPED_SIZE = 0x7FF00000  # a program that writes to a pipe claims a size near 2 or 4 GB
_MP3_FRAME_SAMPLES = 1152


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


class _Stream(soundfile.SoundFile):
    """Stops soundfile from seeking after every read, which upsets the MP3 decoder."""

    def seekable(self) -> bool:
        return False


@contextmanager
def _opened(path: str | Path) -> Iterator[soundfile.SoundFile]:
    if not Path(path).is_file():
        raise InputError(f"There is no audio file at {path}. Check the path.")
    try:
        file = _Stream(path)
    except (soundfile.SoundFileError, TypeError) as error:
        raise InputError(
            f"{path} cannot be read as audio. Give a whole WAV, FLAC, OGG or MP3 file."
        ) from error
    try:
        with file:
            yield file
    except soundfile.SoundFileError as error:
        raise _damaged(path) from error


def _damaged(path: str | Path) -> InputError:
    return InputError(f"{path} is cut short or damaged. Copy or export it again.")


def describe_audio(path: str | Path) -> AudioInfo:
    """What a file's header claims."""
    with _opened(path) as file:
        if file.frames == _UNKNOWN_LENGTH:
            raise InputError(f"{path} does not state its length. Export it again, to a file.")
        return AudioInfo(file.samplerate, file.channels, file.frames)


def check_audio(path: str | Path) -> AudioInfo:
    """Describe a file, and refuse one that is not audio or is cut short."""
    info = describe_audio(path)
    with _opened(path) as file:
        if file.format == "MP3":
            return info._replace(samples=_count_mp3_samples(Path(path), info.samples))
        sizes = _SHORT_CHUNK.findall(file.extra_info)
        if any(int(found) + 1 < int(claimed) < _PIPED_SIZE for claimed, found in sizes):
            raise _damaged(path)
        if _SHORT_OGG.search(file.extra_info):
            raise _damaged(path)
        if file.format == "FLAC" and info.samples:
            file.seek(info.samples - 1)  # fails if the end is missing
    return info


def _count_mp3_samples(path: Path, claimed: int) -> int:
    """Decode to the end. Without a length tag, ``claimed`` is a guess from the file's size."""
    with path.open("rb") as raw, _Stream(raw) as file:
        samples = sum(iter(lambda: len(file.read(_BLOCK_SAMPLES, "float32")), 0))
        read_share = raw.tell() / path.stat().st_size
        raw.seek(0)
        head = raw.read(10)
        if head.startswith(b"ID3"):  # its size takes seven bits a byte
            raw.seek(10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])))
        is_tagged = re.search(b"Xing|Info", raw.read(48))
    if is_tagged and samples < claimed - 2 * _MP3_FRAME_SAMPLES:
        raise _damaged(path)
    if not is_tagged and read_share < 0.95:  # libsndfile stops at its guess
        raise InputError(f"{path} does not state its length. Convert it to WAV or FLAC.")
    return samples


def audio_blocks(path: str | Path, samples: int) -> Iterator[np.ndarray]:
    """The first ``samples`` of a file as float32 blocks, channels x samples."""
    with _opened(path) as file:
        for start in range(0, samples, _BLOCK_SAMPLES):
            wanted = min(_BLOCK_SAMPLES, samples - start)
            block = file.read(wanted, dtype="float32", always_2d=True)
            if len(block) < wanted or not np.isfinite(block).all():
                raise _damaged(path)
            yield block.T


def read_audio(path: str | Path, seconds: float | None = None) -> tuple[np.ndarray, int]:
    """A file's opening ``seconds``, or all of it, as float32 channels x samples, and its rate."""
    info = check_audio(path)
    blocks = [np.empty((info.channels, 0), np.float32), *audio_blocks(path, info.first(seconds))]
    return np.concatenate(blocks, axis=1), info.rate
