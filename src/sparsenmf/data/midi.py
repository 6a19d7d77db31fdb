"""Turn MIDI events into rows of (onset, offset, pitch, velocity), and back."""

from collections.abc import Iterator
from pathlib import Path

import mido

from sparsenmf.errors import InputError

NoteRow = tuple[float, float, int, int]

_DRUM_CHANNEL = 9
_SUSTAIN_CONTROL = 64
_PEDAL_DOWN_FROM = 64
_TICKS_A_BEAT = 500  # at MIDI's default of 120 beats a minute, a tick is a millisecond


def read_midi_rows(path: Path, pedal: bool) -> list[NoteRow]:
    """Notes of all tracks but the drums. Striking a key again ends its earlier note."""
    rows = []
    sounding: dict[tuple[int, int], tuple[float, int]] = {}  # (channel, pitch): onset, velocity
    pressed: set[tuple[int, int]] = set()
    # Editors often write a note's release just after the next strike of its key, on one tick.
    restruck: dict[tuple[int, int], float] = {}
    sustained: set[int] = set()

    def end(key: tuple[int, int], time: float) -> None:
        onset, velocity = sounding.pop(key)
        if time > onset:
            rows.append((onset, time, key[1], velocity))

    now = 0.0
    for now, message in _timed_messages(path):
        if message.type in ("note_on", "note_off") and message.channel != _DRUM_CHANNEL:
            key = (message.channel, message.note)
            if message.type == "note_on" and message.velocity:
                if key in pressed:
                    restruck[key] = now
                if key in sounding:
                    end(key, now)
                sounding[key] = (now, message.velocity)
                pressed.add(key)
            elif key in pressed and restruck.pop(key, None) != now:
                pressed.remove(key)
                if message.channel not in sustained:
                    end(key, now)
        elif pedal and message.is_cc(_SUSTAIN_CONTROL):
            if message.value >= _PEDAL_DOWN_FROM:
                sustained.add(message.channel)
            else:
                sustained.discard(message.channel)
                for key in list(sounding):
                    if key[0] == message.channel and key not in pressed:
                        end(key, now)
    for key in list(sounding):
        end(key, now)
    return rows


def _timed_messages(path: Path) -> Iterator[tuple[float, mido.Message]]:
    try:
        midi = mido.MidiFile(path, clip=True)
    except (OSError, EOFError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise InputError(
            f"{path} is not a whole MIDI file ({str(error) or 'it ends early'}). Export it again."
        ) from error
    if midi.type == 2 or midi.ticks_per_beat <= 0:
        raise InputError(
            f"{path} holds separate sequences or counts time in film frames. Export it as a "
            "MIDI file of type 0 or 1, timed in beats."
        )
    now = 0.0
    for message in midi:  # merges the tracks and applies tempo changes
        now += message.time
        yield round(now, 9), message


def write_midi_rows(rows: list[NoteRow], path: Path) -> None:
    events = []
    for onset, offset, pitch, velocity in rows:
        start = round(1000 * onset)
        events.append((start, True, pitch, max(velocity, 1)))
        events.append((max(round(1000 * offset), start + 1), False, pitch, 0))
    track = mido.MidiTrack([mido.MetaMessage("set_tempo"), mido.Message("program_change")])
    now = 0
    for tick, is_strike, pitch, velocity in sorted(events):
        kind = "note_on" if is_strike else "note_off"
        track.append(mido.Message(kind, note=pitch, velocity=velocity, time=tick - now))
        now = tick
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_A_BEAT, tracks=[track]).save(path)
