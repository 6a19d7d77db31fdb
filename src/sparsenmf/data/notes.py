"""Notes, and the MAPS label files and MIDI files that hold them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparsenmf.data.delimited import DelimitedText
from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path

MIDI_SUFFIXES = (".mid", ".midi")
TEXT_SUFFIXES = (".tsv", ".txt", ".csv")
MAX_NOTE_FILE_BYTES = 50_000_000
DEFAULT_VELOCITY = 64

_COLUMNS = ("OnsetTime", "OffsetTime", "MidiPitch", "Velocity")
# Headers in lower case, without spaces, punctuation or a unit of seconds.
_SPELLINGS = (
    r"(onset|start)(time)?(s|sec|seconds)?",
    r"(offset|end)(time)?(s|sec|seconds)?",
    r"(midi)?(pitch|note)(number)?|midi",
    r"(midi)?velocity",
)


@dataclass(frozen=True)
class Notes:
    """Parallel arrays: onsets and offsets in seconds, MIDI pitches and MIDI velocities."""

    onsets: np.ndarray
    offsets: np.ndarray
    pitches: np.ndarray
    velocities: np.ndarray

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
    return Notes.from_rows(_read_text_rows(DelimitedText(path)))


def write_notes(notes: Notes, path: str | Path) -> None:
    """Write a note list with the MAPS label columns."""
    lines = [f"{on:.6f}\t{off:.6f}\t{pitch}\t{level}" for on, off, pitch, level in notes.rows()]
    with atomic_path(path) as partial:
        partial.write_text("\n".join(["\t".join(_COLUMNS), *lines, ""]), "utf-8", newline="\n")


def write_midi(notes: Notes, path: str | Path) -> None:
    """Write one piano track, timed to the millisecond."""
    from sparsenmf.data.midi import write_midi_rows

    with atomic_path(path) as partial:
        write_midi_rows(notes.rows(), partial)


def _header_columns(cells: list[str]) -> list[int | None] | None:
    """Where each of the four columns is, or None if this row is not a header."""
    names = [re.sub(r"[^a-z]", "", cell.lower()) for cell in cells]
    columns = [
        next((index for index, name in enumerate(names) if re.fullmatch(spelling, name)), None)
        for spelling in _SPELLINGS
    ]
    return None if None in columns[:3] else columns


def _read_text_rows(text: DelimitedText) -> list[list[float]]:
    columns, width = None, 0
    rows = []
    for line, cells in text.rows():
        # numpy.savetxt starts its header with "# ", whereas a spreadsheet's "#" heads a column.
        headings = cells[1:] if cells[0] == "#" and text.separator == " " else cells
        if header := _header_columns(headings):
            columns, width = header, len(headings)
        elif columns and not re.match(r"#(\s|$)", cells[0]):  # a comment, unlike #VALUE!
            if any(cells[width:]):
                raise InputError(
                    f"{text.path}, line {line}: {len(cells)} cells under a header of {width}. "
                    "Name every column, and use decimal points where commas part the cells."
                )
            rows.append(_read_note(text, line, cells, columns))
    if not columns:
        raise InputError(
            f"{text.path} has no header that names its columns. Start it with a line of "
            f"{', '.join(_COLUMNS[:3])} (times in seconds), or give a .mid file."
        )
    return rows


def _read_note(
    text: DelimitedText, line: int, cells: list[str], columns: list[int | None]
) -> list[float]:
    place = f"{text.path}, line {line}"
    note = []
    for name, column in zip(_COLUMNS, columns, strict=True):
        cell = cells[column] if column is not None and column < len(cells) else ""
        value = DEFAULT_VELOCITY if name == "Velocity" and not cell else text.number(cell)
        found = f"{place}: {name} is {cell!r}" if cell else f"{place}: {name} is empty"
        if name.endswith("Time"):
            if value is None or not 0 <= value < math.inf:
                raise InputError(f"{found}. Give a time in seconds, 0 or more.")
        elif value is None or not 0 <= value <= 127 or value % 1:
            raise InputError(f"{found}. Give a whole MIDI number from 0 to 127.")
        note.append(value)
    if note[1] < note[0]:
        raise InputError(
            f"{place}: the note ends at {note[1]:g} s, before it starts at {note[0]:g} s. "
            "OffsetTime is the time of its end, not its length."
        )
    return note
