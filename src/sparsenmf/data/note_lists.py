"""Read lists of notes: MAPS labels, basic-pitch's CSV, mir_eval's lists and the like.

Cells may be parted by tabs, semicolons, commas, bars or spaces. Decimal commas, a byte-order mark,
a title, blank rows, comments and further columns are all accepted. A file is refused where no cell
shows whether 1,234 is a fraction or a thousand.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparsenmf.data.delimited import DelimitedText, is_comment
from sparsenmf.errors import InputError

COLUMNS = ("OnsetTime", "OffsetTime", "MidiPitch", "Velocity")
DEFAULT_VELOCITY = 64

# Headings in lower case, without spaces or punctuation.
_HERTZ = r"(pitch|freq|frequency|f)(hz)?|hz"
_SPELLINGS = (
    r"(onset|start)(time)?(s|sec|seconds)?",
    r"(offset|end)(time)?(s|sec|seconds)?",
    r"(midi)?(pitch|note)(number|midi)?|midi",
    r"(midi)?velocity",
)
# No music has a median note this long, in seconds. Many whole numbers are suspect sooner.
_LONGEST_MEDIAN, _LONGEST_WHOLE_MEDIAN = 100, 15


class _Layout(NamedTuple):
    columns: list[int | None]  # where each of the four is
    width: int | None  # None if a row may run on
    pitch_heading: str


_BARE = _Layout([0, 1, 2, None], 3, "")


def read_note_rows(path: Path, limit: int) -> np.ndarray:
    """Rows of onset, offset, MIDI pitch and velocity."""
    text = DelimitedText(path, limit)
    has_header = any(_layout(text, cells) for _, cells in text.rows())
    layout = None if has_header else _BARE
    notes: list[list[float]] = []
    pitch_cells = []
    for line, cells in text.rows():
        if header := _layout(text, cells):
            layout = header
        elif layout and not _is_remark(text, cells):
            if layout is _BARE and (len(cells) != 3 or not (notes or _is_note(text, cells))):
                raise _no_header(path)
            if layout.width and any(cells[layout.width :]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {layout.width}. "
                    "Name every column, and use decimal points where commas part the cells."
                )
            own = [cells[i] if i is not None and i < len(cells) else "" for i in layout.columns]
            notes.append(_read_note(text, line, own))
            pitch_cells.append((line, own[2]))
    if not (has_header or notes):
        raise _no_header(path)
    table = np.array(notes, float).reshape(-1, 4)
    if layout and notes:
        _check_seconds(path, table[:, :2])
        table[:, 2] = _midi_pitches(path, table[:, 2], layout.pitch_heading, pitch_cells)
    return table


def _no_header(path: Path) -> InputError:
    return InputError(
        f"{path} has no header that names its columns, and is no plain list of onset, offset and "
        f"Hz. Start it with a line of {', '.join(COLUMNS[:3])} (times in seconds), or give a .mid "
        "file."
    )


def _layout(text: DelimitedText, cells: list[str]) -> _Layout | None:
    """What a header says, or None if this row is not one."""
    # numpy.savetxt starts its header with "# ", whereas a spreadsheet's "#" heads a column.
    headings = cells[1:] if cells[0] == "#" and text.separator == " " else cells
    names = [re.sub(r"[^a-z]", "", cell.lower()) for cell in headings]

    def find(spelling: str) -> int | None:
        return next((i for i, name in enumerate(names) if re.fullmatch(spelling, name)), None)

    if find(_SPELLINGS[0]) is None:
        return None
    onset, offset, midi, velocity = map(find, _SPELLINGS)
    pitch = find(_HERTZ) if midi is None else midi
    if offset is None or pitch is None:
        return None
    runs_on = "pitchbend" in names  # basic-pitch gives each of a note's bends a cell
    return _Layout([onset, offset, pitch, velocity], None if runs_on else len(names), names[pitch])


def _is_remark(text: DelimitedText, cells: list[str]) -> bool:
    """A comment, unlike a row that is numbered #1."""
    is_spaced = re.match(r"#(\s|$)", cells[0])
    return bool(is_spaced) or (is_comment(cells[0]) and not _is_note(text, cells[1:]))


def _is_note(text: DelimitedText, cells: list[str]) -> bool:
    return sum(text.number(cell) is not None for cell in cells) >= 2


def _read_note(text: DelimitedText, line: int, cells: list[str]) -> list[float]:
    note = []
    for name, cell in zip(COLUMNS, cells, strict=True):
        value = DEFAULT_VELOCITY if name == "Velocity" and not cell else text.number(cell)
        is_velocity = name == "Velocity"
        if (
            value is None
            or not 0 <= value < math.inf
            or (is_velocity and (value > 127 or value % 1))
        ):
            raise _bad_cell(text.path, line, name, cell)
        note.append(value)
    if note[1] < note[0]:
        raise InputError(
            f"{text.path}, line {line}: the note ends at {note[1]:g} s, before it starts at "
            f"{note[0]:g} s. OffsetTime is the time of its end, not its length."
        )
    return note


def _bad_cell(path: Path, line: int, name: str, cell: str) -> InputError:
    wanted = "a whole MIDI number from 0 to 127"
    if name.endswith("Time"):
        wanted = "a time in seconds, 0 or more"
    elif name == "Frequency":
        wanted = "a pitch from 8 to 12,900 Hz"
    return InputError(
        f"{path}, line {line}: {name} is {repr(cell) if cell else 'empty'}. Give {wanted}."
    )


def _is_midi(values: np.ndarray) -> np.ndarray:
    return (values >= 0) & (values <= 127) & (values == np.round(values))


def _check_seconds(path: Path, times: np.ndarray) -> None:
    median = np.median(times[:, 1] - times[:, 0])
    is_whole = np.all(times == np.round(times))
    if median > (_LONGEST_WHOLE_MEDIAN if is_whole and len(times) > 4 else _LONGEST_MEDIAN):
        raise InputError(
            f"The times in {path} are not seconds: half of its notes would last {median:,.0f} s or "
            "more. Convert samples, milliseconds, ticks or frames to seconds; MusicNet counts "
            "44,100 samples a second."
        )


def _midi_pitches(
    path: Path, values: np.ndarray, heading: str, cells: list[tuple[int, str]]
) -> np.ndarray:
    """Pitches in Hz go to the nearest key. Under no heading, or "pitch", the values tell which."""
    keys = 69 + 12 * np.log2(np.maximum(values, 1) / 440)
    is_hertz = bool(re.fullmatch(_HERTZ, heading))
    if heading in ("", "pitch"):
        # Fractions under 128 may be bent MIDI pitches, unless they are the frequencies of keys.
        is_beyond_midi = values.max() > 127 or np.allclose(keys, np.round(keys), atol=0.02)
        is_hertz = bool(is_beyond_midi and _is_midi(values).mean() <= 0.5)
    if not (heading or is_hertz):
        raise _no_header(path)
    pitches = np.round(keys) if is_hertz else values
    if not (is_good := _is_midi(pitches)).all():
        line, cell = cells[is_good.argmin()]
        raise _bad_cell(path, line, "Frequency" if is_hertz else "MidiPitch", cell)
    return pitches
