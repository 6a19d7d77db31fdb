"""Write files whole or not at all, and store arrays under a format version."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from zipfile import BadZipFile

from sparsenmf.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

FORMAT_VERSION = 1
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary sibling of ``path`` that takes its name once the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and str(error.filename or partial) == str(partial):
            error.filename = str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_set(folder: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files all move to ``folder`` once the block succeeds.

    The files named in ``stale`` go at the same time. On any failure ``folder`` stays as it was.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        try:
            new.mkdir()
            old.mkdir()
            yield new
            names = sorted(path.name for path in new.iterdir())
            earlier = [name for name in sorted({*names, *stale}) if os.path.lexists(folder / name)]
            # Out before in, so that not even a kill leaves files of two runs side by side.
            moves = [(folder / name, old / name) for name in earlier]
            moves += [(new / name, folder / name) for name in names]
            with ExitStack() as undo:
                for source, target in moves:
                    undo.callback(_move_back, target, source)
                    source.replace(target)
                undo.pop_all()
        except OSError as error:
            failed = folder / Path(error.filename or "").name
            raise InputError(
                f"Cannot write {failed}: {error.strerror or error}. The results in {folder} are "
                "as they were. Make room, or choose another place."
            ) from error


def _move_back(target: Path, source: Path) -> None:
    if not os.path.lexists(source):
        target.replace(source)


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(cell, str):
        return cell
    mark = "'" * cell.lstrip(" ").startswith(_FORMULA_STARTS)
    # Before Python 3.13 a carriage return is written unquoted, and so begins a row.
    return mark + cell.replace("\r\n", "\n").replace("\r", "\n")


def readable(file_name: str) -> str:
    """Bytes of a file's name that are no UTF-8 become escapes: no table or picture takes them."""
    return file_name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def write_tsv(frame: "pd.DataFrame", path: str | Path) -> None:
    """Write a table, with its text ``as_text``."""
    safe = frame.apply(lambda column: column.map(as_text) if column.dtype.kind == "O" else column)
    with atomic_path(path) as partial:
        safe.rename(columns=as_text).to_csv(partial, sep="\t", index=False, lineterminator="\n")


def save_arrays(path: str | Path, **arrays: Any) -> None:
    """Store arrays in an ``.npz`` file that records the format version."""
    import numpy as np

    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)


def load_arrays(path: str | Path, *required: str) -> "dict[str, np.ndarray]":
    """Read the arrays of an ``.npz`` file. One that records no version counts as version 1."""
    import numpy as np

    try:
        with (
            Path(path).open("rb") as file,
            np.lib.npyio.NpzFile(file, allow_pickle=False) as stored,
        ):
            arrays = dict(stored)
        version = int(arrays.pop("format_version", 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (BadZipFile, EOFError, TypeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path} is not a whole .npz file of plain arrays ({error}). Write it again."
        ) from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this sparsenmf reads up to "
            f"{FORMAT_VERSION}. Upgrade sparsenmf."
        )
    if missing := [name for name in required if name not in arrays]:
        raise InputError(
            f"{path} holds no array named {missing[0]!r}. Give a file with: {', '.join(required)}."
        )
    return arrays
