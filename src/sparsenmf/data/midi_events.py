"""The timed events of a MIDI file.

mido decodes the messages. Its own walk through a file is of no use here, since it loses the time
of a meta event that it does not know, and refuses unknown chunks and odd key signatures.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

import mido
from mido.midifiles.midifiles import read_byte, read_message, read_variable_int

from sparsenmf.errors import InputError

_META, _SYSTEM_EXCLUSIVE = 0xFF, (0xF0, 0xF7)
_SET_TEMPO, _END_OF_TRACK = 0x51, 0x2F
_DEFAULT_TEMPO = 500_000  # microseconds a beat


def timed_messages(path: Path) -> list[tuple[float, mido.Message]]:
    """The messages of all tracks, with their times in seconds and in order of time."""
    try:
        chunks = _chunks(path.read_bytes())
        _, header = next(chunks, (b"", b""))
        if len(header) < 6:
            raise EOFError
        kind, count, ticks_a_beat = struct.unpack_from(">HHh", header)
        tracks = [body for name, body in chunks if name == b"MTrk"]
        if len(tracks) < count:
            raise EOFError
        events = sorted((event for body in tracks for event in _events(body)), key=lambda e: e[0])
    except (OSError, EOFError, ValueError, LookupError) as error:
        raise InputError(
            f"{path} is not a whole MIDI file ({str(error) or 'it ends early'}). Export it again."
        ) from error
    if kind == 2 or ticks_a_beat <= 0:
        raise InputError(
            f"{path} holds separate sequences or counts time in film frames. Export it as a "
            "MIDI file of type 0 or 1, timed in beats."
        )
    timed = []
    tempo, microsecond_ticks, previous = _DEFAULT_TEMPO, 0, 0
    for tick, message in events:
        microsecond_ticks, previous = microsecond_ticks + (tick - previous) * tempo, tick
        timed.append((round(microsecond_ticks / ticks_a_beat / 1e6, 9), message))
        if message.type == "set_tempo":
            tempo = message.tempo
    return timed


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and body of each whole chunk, from the header on: RIFF may wrap them."""
    if (start := content.find(b"MThd")) < 0:
        raise ValueError("it has no MIDI header")
    while start + 8 <= len(content):
        name, size = struct.unpack_from(">4sI", content, start)
        start += 8 + size
        if start <= len(content):
            yield name, content[start - size : start]


def _events(track: bytes) -> Iterator[tuple[int, mido.Message]]:
    file, tick, status = io.BytesIO(track), 0, 0
    before_padding = len(track.rstrip(b"\0"))
    while file.tell() < len(track):
        tick += read_variable_int(file)
        byte = read_byte(file)
        if byte == _META or byte in _SYSTEM_EXCLUSIVE:
            kind = read_byte(file) if byte == _META else None
            data = file.read(min(read_variable_int(file), len(track)))
            if kind == _SET_TEMPO:
                yield tick, mido.MetaMessage("set_tempo", tempo=int.from_bytes(data[:3]))
            elif kind == _END_OF_TRACK and file.tell() >= before_padding:
                break
        else:  # a message may leave out its status byte if that is the same as the last one's
            status, peeked = (byte, []) if byte > 127 else (status, [byte])
            yield tick, read_message(file, status, peeked, 0, clip=True)
    yield tick, mido.MetaMessage("end_of_track")
