"""Turn MIDI events into rows of (onset, offset, pitch, velocity), and back."""

from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path

import mido

from sparsenmf.data.midi_events import timed_messages

NoteRow = tuple[float, float, int, int]

_DRUM_CHANNEL = 9
_SUSTAIN_CONTROL = 64
_PEDAL_DOWN_FROM = 64
_ALL_SOUND_OFF, _RESET_CONTROLLERS = 120, 121
_LIFTS_ALL_KEYS = (_ALL_SOUND_OFF, *range(123, 128))  # All Notes Off, and the changes of mode
_TICKS_A_BEAT = 960
_SHORTEST_NOTE = 64  # a time signature counts in no smaller part of a whole note


def read_midi_rows(path: Path, pedal: bool) -> list[NoteRow]:
    """Notes of all tracks but the drums. Striking a key again ends its earlier note.

    All Notes Off lifts a channel's keys, Reset All Controllers lifts its pedal, and All Sound Off
    ends its notes at once. A note that nothing ends lasts to the end of the file.
    """
    # A reset is meant for what sounded before its tick, whichever track comes first.
    events = sorted(timed_messages(path), key=lambda event: (event[0], not _is_reset(event[1])))
    channels = defaultdict(list)
    for event in events:
        channels[getattr(event[1], "channel", _DRUM_CHANNEL)].append(event)
    channels.pop(_DRUM_CHANNEL, None)
    return [row for own in channels.values() for row in _play(own, pedal, events[-1][0])]


def _play(events: list[tuple[float, mido.Message]], pedal: bool, ending: float) -> list[NoteRow]:
    """One channel's notes. A key stays down until each strike that has a release has had it."""
    rows = []
    sounding: dict[int, tuple[float, int]] = {}  # pitch: onset, velocity
    down: Counter[int] = Counter()  # pitch: releases still to come
    released, is_sustained = _released_strikes([message for _, message in events]), False

    def end(pitches: set[int], time: float) -> None:
        for pitch in pitches & sounding.keys():
            onset, velocity = sounding.pop(pitch)
            if time > onset:
                rows.append((onset, time, pitch, velocity))

    for index, (now, message) in enumerate(events):
        control = getattr(message, "control", None)
        if _is_strike(message):
            end({message.note}, now)
            sounding[message.note] = (now, message.velocity)
            down[message.note] += index in released
        elif message.type in ("note_on", "note_off"):
            down[message.note] -= 1
            if down[message.note] <= 0:
                del down[message.note]
        elif control in _LIFTS_ALL_KEYS:
            down.clear()
        elif control in (_SUSTAIN_CONTROL, _RESET_CONTROLLERS):
            is_sustained = (
                pedal and control == _SUSTAIN_CONTROL and message.value >= _PEDAL_DOWN_FROM
            )
        if not is_sustained or control == _ALL_SOUND_OFF:
            end(sounding.keys() - down.keys(), now)
    end(set(sounding), ending)
    return rows


def _released_strikes(messages: list[mido.Message]) -> set[int]:
    """The strikes that a release answers. One that has none must not keep its key down for ever."""
    waiting: dict[int, list[int]] = defaultdict(list)
    released = set()
    for index, message in enumerate(messages):
        if _is_strike(message):
            waiting[message.note].append(index)
        elif message.type in ("note_on", "note_off") and waiting[message.note]:
            released.add(waiting[message.note].pop())
        elif getattr(message, "control", None) in _LIFTS_ALL_KEYS:
            waiting.clear()
    return released


def _is_strike(message: mido.Message) -> bool:
    return message.type == "note_on" and message.velocity > 0


def _is_reset(message: mido.Message) -> bool:
    return getattr(message, "control", None) in (_RESET_CONTROLLERS, *_LIFTS_ALL_KEYS)


def write_midi_rows(rows: list[NoteRow], tempo: float, first_beat: float, path: Path) -> None:
    """Bars have four beats. A shorter one leads in, so that a bar starts on the first beat."""
    beat_microseconds = mido.bpm2tempo(tempo)
    ticks_a_second = _TICKS_A_BEAT * 1e6 / beat_microseconds
    events = [
        (0, mido.MetaMessage("set_tempo", tempo=beat_microseconds)),
        (0, mido.Message("program_change")),
    ]
    lead = Fraction(round(first_beat * tempo / 240 * _SHORTEST_NOTE), _SHORTEST_NOTE) % 1
    if lead:
        unit = max(lead.denominator, 4)
        metre = mido.MetaMessage("time_signature", numerator=int(lead * unit), denominator=unit)
        events.append((0, metre))
    events.append((int(lead * 4 * _TICKS_A_BEAT), mido.MetaMessage("time_signature")))
    for onset, offset, pitch, velocity in rows:
        start = round(ticks_a_second * onset)
        stop = max(round(ticks_a_second * offset), start + 1)
        events.append((start, mido.Message("note_on", note=pitch, velocity=max(velocity, 1))))
        events.append((stop, mido.Message("note_off", note=pitch, velocity=0)))
    events.sort(key=lambda event: (event[0], event[1].type == "note_on"))
    track, now = mido.MidiTrack(), 0
    for tick, message in events:
        message.time, now = tick - now, tick
        track.append(message)
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_A_BEAT, tracks=[track]).save(path)
