"""The ERB transform (ERBT) of Vincent, Bertin and Badeau.

A bin filters the analytic signal with a modulated Hann window. Here that is one FFT for each
chunk of a few seconds, and for each bin a short inverse FFT of the band around its centre,
which gives the filter's output at a few instants of every frame.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from sparsenmf import erb
from sparsenmf.data.audio import audio_blocks, check_audio
from sparsenmf.errors import InputError

FLOOR = 1e-9
RATES = (1_000, 768_000)
MAX_CHANNELS = 64

_FRAME_SAMPLES = 1024  # at 44.1 kHz; sets the gain at every rate
# A chunk's frames, and how many at each end are only there for the windows to reach into.
# Either is a whole number of samples at its usual rates; the short one fits the cache.
_SHORT_CHUNK = (128, 11)  # at multiples of 11,025 Hz
_LONG_CHUNK = (441, 21)
_REACH = 8  # spacings kept on each side of a centre, at least; beyond, the gain is under -65 dB
_INSTANTS = (4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 72, 80, 96)  # a frame
_BATCH_BINS = 16  # small enough to stay in the processor's cache


class _Batch(NamedTuple):
    """Neighbouring bins whose bands have one length."""

    bins: slice
    band: slice  # of the padded spectrum, covering all the bins
    starts: np.ndarray  # of each bin within the band
    gains: np.ndarray  # bins x length
    advance: np.ndarray  # phase ramp that moves each instant to the middle of its interval


def erbt(audio: ArrayLike, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Magnitude spectrogram on the ERB scale, as in the piano paper.

    Parameters
    ----------
    audio
        Shape ``(samples,)`` or ``(channels, samples)``. Channels add in power.
    rate
        Sample rate in Hz. Every rate has the same centres, frame length (1024 / 44,100 s) and
        gain; rates under 44.1 kHz lose the top bins.

    Returns
    -------
    spectrogram
        float32, bins x frames. A sinusoid of amplitude ``a`` at a centre gives ``32 * a``.
    centres
        The frequency of each bin in Hz.

    Raises
    ------
    InputError
        If the audio is not finite and real, has another shape, or the rate is out of range.
    """
    samples = checked_audio(audio)
    channels, length = samples.shape
    _check_rate(rate, "The sample rate")
    step = round(rate)
    blocks = (_finite(samples[:, start : start + step]) for start in range(0, length, step))
    return _transform(blocks, channels, length, float(rate), erb.bin_count(rate), 1.0)


def checked_audio(audio: ArrayLike) -> np.ndarray:
    """Channels x samples."""
    samples = np.asarray(audio)
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise InputError(
            f"Audio must be real numbers shaped (samples,) or (channels, samples), not "
            f"{samples.dtype} shaped {samples.shape}."
        )
    samples = np.atleast_2d(samples)
    channels, length = samples.shape
    if not 1 <= channels <= MAX_CHANNELS or 0 < length < channels:
        raise InputError(
            f"Audio shaped {samples.shape} would have {channels} channels. Give 1 to "
            f"{MAX_CHANNELS} channels as rows; for (samples, channels), pass audio.T."
        )
    return samples


def erbt_file(
    path: str | Path,
    seconds: float | None = None,
    *,
    bins: int = erb.BINS,
    tuning: float = 440.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The ERBT of a file's opening ``seconds``, or of all of it, read a block at a time.

    At most the lowest ``bins`` are computed. ``tuning`` is the recording's A4 in Hz: the filters
    move with it, so that a key falls on the same rows at any tuning.
    """
    info = check_audio(path)
    _check_rate(info.rate, f"The sample rate of {path}")
    length = info.first(seconds)
    bins = min(bins, erb.bin_count(info.rate))
    return _transform(
        audio_blocks(path, length), info.channels, length, info.rate, bins, tuning / 440
    )


def frame_count(seconds: float) -> int:
    """How many frames cover this duration."""
    return math.ceil(round(seconds / erb.FRAME_SECONDS, 6))


def _check_rate(rate: object, subject: str) -> None:
    if not isinstance(rate, Real) or not RATES[0] <= float(rate) <= RATES[1]:
        raise InputError(f"{subject} is {rate!r}. It must be {RATES[0]:,} to {RATES[1]:,} Hz.")


def _finite(block: np.ndarray) -> np.ndarray:
    if not np.isfinite(block).all():
        raise InputError("The audio holds NaN or infinite samples. Replace or remove them.")
    return block


def _transform(
    blocks: Iterable[np.ndarray], channels: int, length: int, rate: float, bins: int, stretch: float
) -> tuple[np.ndarray, np.ndarray]:
    frames = frame_count(length / rate)
    chunk_frames, guard = _LONG_CHUNK if rate % 11_025 else _SHORT_CHUNK
    step = chunk_frames - 2 * guard
    size = round(chunk_frames * erb.FRAME_SECONDS * rate)
    batches = _filters(size / rate, chunk_frames, bins, stretch)
    firsts = range(0, frames, step)
    starts = [round((first - guard) * erb.FRAME_SECONDS * rate) for first in firsts]
    spectrogram = np.empty((bins, frames), np.float32, order="F")
    for first, chunk in zip(firsts, _chunks(blocks, channels, starts, size), strict=True):
        # At unit peak, squares stay within float32 however quiet or loud the audio is.
        peak = float(np.abs(chunk).max()) or 1.0
        power = sum(_mean_power(channel / peak, chunk_frames, batches) for channel in chunk)
        kept = spectrogram[:, first : first + step]
        magnitude = peak * np.sqrt(_FRAME_SAMPLES * power)
        kept[:] = magnitude[:, guard : guard + kept.shape[1]]
    return np.maximum(spectrogram, FLOOR, out=spectrogram), stretch * erb.centres()[:bins]


def _chunks(
    blocks: Iterable[np.ndarray], channels: int, starts: list[int], size: int
) -> Iterator[np.ndarray]:
    """Overlapping chunks of a stream, with silence before its start and after its end."""
    stream = iter(blocks)
    position = min(starts, default=0)
    held = np.zeros((channels, -position), np.float32)
    for start in starts:
        parts = [held[:, start - position :]]
        while (missing := size - sum(part.shape[1] for part in parts)) > 0:
            block = next(stream, None)
            parts.append(np.zeros((channels, missing), np.float32) if block is None else block)
        held, position = np.concatenate(parts, axis=1, dtype=np.float32), start
        yield held[:, :size]


# Bands may reach below 0 Hz, so the spectrum gets this many zeros in front.
_LEAD = _INSTANTS[0] * _LONG_CHUNK[0]


@lru_cache(maxsize=2)
def _filters(chunk_seconds: float, chunk_frames: int, bins: int, stretch: float) -> list[_Batch]:
    # In units of the chunk's FFT lines.
    centres = erb.centres()[:bins] * stretch * chunk_seconds
    spacings = erb.spacing(erb.centres()[:bins]) * stretch * chunk_seconds
    choices = np.searchsorted(_INSTANTS, 2 * _REACH * spacings / chunk_frames)
    batches = []
    for choice in np.unique(choices):
        length = _INSTANTS[choice] * chunk_frames
        low, high = np.searchsorted(choices, [choice, choice + 1])
        for first in range(low, high, _BATCH_BINS):
            rows = slice(first, min(first + _BATCH_BINS, high))
            starts = np.round(centres[rows]).astype(int) - length // 2
            offsets = (np.arange(length) + (starts - centres[rows])[:, None]) / spacings[rows, None]
            gains = erb.hann_response(offsets.astype(np.float32)).astype(np.complex64)
            span = starts[-1] - starts[0] + length
            advance = np.exp(1j * np.pi * np.arange(span) / length).astype(np.complex64)
            band = slice(_LEAD + starts[0], _LEAD + starts[0] + span)
            batches.append(_Batch(rows, band, starts - starts[0], gains, advance))
    return batches


def _mean_power(chunk: np.ndarray, chunk_frames: int, batches: list[_Batch]) -> np.ndarray:
    """Mean squared output of each filter in each frame of one channel's chunk."""
    lines = fft.rfft(chunk, norm="forward")
    lines[1 : (len(chunk) + 1) // 2] *= 2  # the analytic signal
    spectrum = np.zeros(max(batches[-1].band.stop, _LEAD + len(lines)), np.complex64)
    spectrum[_LEAD : _LEAD + len(lines)] = lines
    power = np.empty((batches[-1].bins.stop, chunk_frames), np.float32)
    work = np.empty(max(batch.gains.size for batch in batches), np.complex64)
    for batch in batches:
        count, length = batch.gains.shape
        shifted = spectrum[batch.band] * batch.advance
        bands = work[: count * length].reshape(count, length)
        for band, start, gains in zip(bands, batch.starts.tolist(), batch.gains, strict=True):
            np.multiply(shifted[start : start + length], gains, out=band)
        outputs = fft.ifft(bands, norm="forward", overwrite_x=True)
        parts = outputs.view(np.float32).reshape(count, chunk_frames, -1)
        power[batch.bins] = np.einsum("bfi,bfi->bf", parts, parts) * (chunk_frames / length)
    return power
