"""Read each sample's class from a list, a table, an array file or AnnData's `obs`."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import scipy.io

from sparsenmf.data.delimited import DelimitedText, is_comment, open_text
from sparsenmf.data.tables import Sheet
from sparsenmf.errors import InputError, unknown_name

Rows = list[list[str]]

_ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5ad")
_HEADING = re.compile(r"[\w .]*?(label|class|type|group|cluster|category|target)(e?s)?|[xy]", re.I)
_UNKNOWN = ("", "na", "nan", "n/a", "#n/a")
_MOST_LINES_ABOVE = 4  # a title, remarks and a heading
_DAMAGE = (ValueError, LookupError, EOFError, OSError, BadZipFile, scipy.io.matlab.MatReadError)


def read_labels(
    path: Path, column: str | None, count: int, names: Sequence[str] | None, features: int
) -> np.ndarray:
    """One label for each of ``count`` samples, matched by name where both files have names."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    try:
        if path.suffix.lower() in _ARRAY_SUFFIXES:
            labels = _from_arrays(path, column, count)
        else:
            labels = _from_table(path, _rows(path), column, count, names)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"Cannot read labels from {path} ({error}). Save them as text, one a line."
        ) from error
    if len(labels) != count:
        fix = "Give one label a sample."
        if len(labels) - features in (0, 1):
            fix = "It has that many features, so set `samples` the other way: rows or columns."
        raise InputError(
            f"{path} has {len(labels):,} labels, and the matrix has {count:,} samples. {fix}"
        )
    for place, label in enumerate(labels, 1):
        if label.casefold() in _UNKNOWN:
            fix = f"Replace {label!r} with its class" if label else "Fill it in"
            raise InputError(f"{path} has no label for sample {place}. {fix}, or drop the sample.")
    spelt: dict[str, str] = {}
    labels = [spelt.setdefault(_class_of(label), label) for label in labels]
    if not 1 < len(spelt) < count:
        classes = "classes" if len(spelt) > 1 else "class"
        raise InputError(
            f"{path} puts {count:,} samples in {len(spelt):,} {classes}. "
            "Give each sample's class, or name the right column in `labels_from`."
        )
    return np.array(labels)


def _class_of(label: str) -> str:
    """Letter case and the way a number is written make no other class."""
    return repr(float(label)) if _is_number(label) else " ".join(label.casefold().split())


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?\d+(\.\d*)?(e[+-]?\d+)?", text, re.I))


def _rows(path: Path) -> Rows:
    table = Sheet(path, None) if path.suffix.lower() == ".xlsx" else DelimitedText(path)
    rows = [cells for _, cells in table.rows()]
    is_spaced = isinstance(table, DelimitedText) and table.separator == " "
    if is_spaced and rows and all("," in " ".join(cells) for cells in rows[-20:]):
        table.separator = ","  # a label such as "type 2" made it look like spaced numbers
        rows = [cells for _, cells in table.rows()]
    elif is_spaced and len(rows) > 1:
        # Spaces are part of a label, as in "type 2", unless each line starts with a name.
        firsts = [cells[0] for cells in rows]
        if len(set(firsts)) < len(firsts):
            with open_text(path) as file:
                rows = [[line.strip().strip('"')] for line in file if line.strip()]
    rows = [cells for cells in rows if not is_comment(cells[0]) or any(cells[1:])]
    if not rows:
        raise InputError(f"{path} holds no labels. Check that it is the right file.")
    return [[cell] for cell in rows[0]] if len(rows) == 1 else rows


def _from_table(
    path: Path, rows: Rows, column: str | None, count: int, names: Sequence[str] | None
) -> list[str]:
    width = max(map(len, rows))
    if len(rows[0]) == width - 1 and len(rows[-1]) == width:  # R leaves out the corner
        rows[0].insert(0, "")
    columns = [[cells[i] if i < len(cells) else "" for cells in rows] for i in range(width)]
    columns = [cells for cells in columns if any(cells)]
    labels = _label_column(path, columns, column)
    for cells in (cells for cells in columns if cells is not labels and names):
        if (named := _by_name(path, cells, labels, names or ())) is not None:
            return named
    return labels[_lines_above(labels, count, column is not None) :]


def _label_column(path: Path, columns: Rows, wanted: str | None) -> list[str]:
    headings = [cells[0] for cells in columns]
    if wanted is not None:
        found = [cells for cells in columns if cells[0].casefold() == wanted.casefold()]
        if not found:
            raise InputError(f"{path}: {unknown_name('column', wanted, headings[:30])}")
        return found[0]
    repeating = [cells for cells in columns if 1 < len(set(cells[1:])) < len(cells) - 1]
    if len(repeating) > 1:
        listed = ", ".join(repr(cells[0]) for cells in repeating[:8])
        raise InputError(
            f"{path} has several columns that could be the labels: {listed}. Name one in "
            "`labels_from`, or save that column alone."
        )
    return repeating[0] if repeating else columns[-1]


def _by_name(
    path: Path, cells: list[str], labels: list[str], names: Sequence[str]
) -> list[str] | None:
    """The labels in the matrix's order, if ``cells`` are the samples' names."""
    known = dict(zip(cells, labels, strict=True))
    missing = [name for name in names if name not in known]
    if not missing and len(set(names)) == len(names):
        for name, label in zip(cells, labels, strict=True):
            if name and known[name] != label:
                raise InputError(f"{path} gives the sample {name!r} two labels. Remove one.")
        return [known[name] for name in names]
    # Row numbers are no names: one file may count from 0 and the other from 1.
    if missing and not (_counts_rows(cells) or _counts_rows(cells[1:])):
        raise InputError(
            f"{path} has no label for the sample {missing[0]!r} ({len(missing):,} of "
            f"{len(names):,} in all). Name the samples as the matrix does, or give only the labels."
        )
    return None


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(n) for n in range(first, first + len(cells))] for first in (0, 1))


def _lines_above(labels: list[str], count: int, has_heading: bool) -> int:
    """How many first lines are no labels. Such a line never comes again."""
    tally = Counter(map(_class_of, labels))
    top = labels[:_MOST_LINES_ABOVE]
    once = next((n for n, label in enumerate(top) if tally[_class_of(label)] > 1), len(top))
    words = [n for n, label in enumerate(top[:once]) if not _is_number(label)]
    if words and all(map(_is_number, labels[words[-1] + 1 :])):
        return words[-1] + 1
    if headings := [n for n, label in enumerate(top[:once]) if _HEADING.fullmatch(label)]:
        return headings[0] + 1
    surplus = len(labels) - count
    return surplus if 0 < surplus <= len(words) else int(has_heading)


def _from_arrays(path: Path, name: str | None, count: int) -> list[str]:
    arrays = {key: np.squeeze(value) for key, value in _arrays(path).items()}
    lists = {key: value for key, value in arrays.items() if value.ndim == 1}
    if not lists:
        raise InputError(f"{path} holds no list of labels. Save them as text, one a line.")
    if name is None:
        name, *others = [key for key in lists if len(lists[key]) == count] or lists
        if others:
            raise InputError(
                f"{path} holds several lists: {', '.join([name, *others])}. Name the labels in "
                "`labels_from`."
            )
    if name not in lists:
        raise InputError(f"{path}: {unknown_name('list', name, lists)}")
    return [_text(value) for value in lists[name]]


def _text(value: Any) -> str:
    value = np.ravel(value)[0] if np.size(value) else ""  # MATLAB wraps the text of a cell
    if isinstance(value, np.floating):
        return "" if np.isnan(value) else f"{value:.15g}"
    return (value.decode() if isinstance(value, bytes) else str(value)).strip()


def _arrays(path: Path) -> dict[str, Any]:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return {"labels": np.load(path, allow_pickle=False)}
    if suffix == ".npz":
        with np.load(path, allow_pickle=False) as stored:
            return dict(stored)
    if suffix == ".mat" and scipy.io.matlab.matfile_version(path)[0] < 2:
        return {k: v for k, v in scipy.io.loadmat(path).items() if isinstance(v, np.ndarray)}
    import h5py

    with h5py.File(path, "r") as file:
        group = file["obs"] if suffix == ".h5ad" else file
        arrays = {}
        for key, item in group.items():
            if hasattr(item, "shape"):
                if key != group.attrs.get("_index") and item.size in item.shape:
                    arrays[key] = item[()]
            elif "codes" in item:  # -1 marks a missing one
                categories = [*map(_text, item["categories"][()]), ""]
                arrays[key] = np.array(categories)[item["codes"][()]]
        return arrays
