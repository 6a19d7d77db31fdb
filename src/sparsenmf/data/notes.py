"""Notes, and the note lists and MIDI files that hold them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparsenmf.data.note_lists import COLUMNS, read_note_rows
from sparsenmf.data.recordings import MIDI_SUFFIXES
from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path

MAX_NOTE_FILE_BYTES = 50_000_000


@dataclass(frozen=True)
class Notes:
    """Parallel arrays: onsets and offsets in seconds, MIDI pitches and MIDI velocities.

    The tempo, in beats a minute, and the first beat, in seconds, only place a MIDI file's bars.
    """

    onsets: np.ndarray
    offsets: np.ndarray
    pitches: np.ndarray
    velocities: np.ndarray
    tempo: float = 120.0
    first_beat: float = 0.0

    def __len__(self) -> int:
        return len(self.onsets)

    @classmethod
    def from_rows(cls, rows: "list | np.ndarray") -> "Notes":
        """Notes in order of onset and pitch, from rows of (onset, offset, pitch, velocity)."""
        table = np.asarray(rows, dtype=float).reshape(-1, 4)
        onsets, offsets, pitches, velocities = table[np.lexsort((table[:, 2], table[:, 0]))].T
        return cls(onsets, offsets, pitches.astype(int), velocities.astype(int))

    def rows(self) -> list[tuple[float, float, int, int]]:
        columns = (self.onsets, self.offsets, self.pitches, self.velocities)
        return list(zip(*(np.asarray(column).tolist() for column in columns), strict=True))

    def save(self, path: str | Path) -> None:
        """Write MIDI if the name ends in .mid or .midi, and otherwise a note list."""
        (write_midi if Path(path).suffix.lower() in MIDI_SUFFIXES else write_notes)(self, path)


def read_notes(path: str | Path, *, pedal: bool = True) -> Notes:
    """Read a note list or a MIDI file.

    With ``pedal``, a MIDI note lasts until the sustain pedal lets it go, as in the MAPS labels.
    A note list has no pedal events and is taken as written.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file of notes at {path}. Check the path.")
    if path.stat().st_size > MAX_NOTE_FILE_BYTES:
        raise InputError(
            f"{path} is over {MAX_NOTE_FILE_BYTES // 10**6} MB, the limit for a file of notes. "
            "Give a MIDI file or a note list."
        )
    if path.suffix.lower() in MIDI_SUFFIXES:
        from sparsenmf.data.midi import read_midi_rows

        return Notes.from_rows(read_midi_rows(path, pedal))
    return Notes.from_rows(read_note_rows(path, MAX_NOTE_FILE_BYTES))


def write_notes(notes: Notes, path: str | Path) -> None:
    """Write a note list with the MAPS label columns."""
    lines = [f"{on:.6f}\t{off:.6f}\t{pitch}\t{level}" for on, off, pitch, level in notes.rows()]
    with atomic_path(path) as partial:
        partial.write_text("\n".join(["\t".join(COLUMNS), *lines, ""]), "utf-8", newline="\n")


def write_midi(notes: Notes, path: str | Path) -> None:
    """Write one piano track, timed to the millisecond."""
    from sparsenmf.data.midi import write_midi_rows

    with atomic_path(path) as partial:
        write_midi_rows(notes.rows(), notes.tempo, notes.first_beat, partial)
