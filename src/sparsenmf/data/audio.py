"""Check and read audio files: WAV, FLAC, OGG, MP3 and whatever else libsndfile decodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from sparsenmf.errors import InputError

_BLOCK_SAMPLES = 1 << 18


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


@contextmanager
def _opened(path: str | Path) -> Iterator[soundfile.SoundFile]:
    if not Path(path).is_file():
        raise InputError(f"There is no audio file at {path}. Check the path.")
    try:
        file = soundfile.SoundFile(path)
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


def check_audio(path: str | Path) -> AudioInfo:
    """Describe a file from its header and its end, and refuse one that is not whole audio."""
    with _opened(path) as file:
        return AudioInfo(file.samplerate, file.channels, file.frames)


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
