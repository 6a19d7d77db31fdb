"""List users' folders, and name their files in messages."""

from collections.abc import Sequence
from pathlib import Path

from sparsenmf.errors import InputError

_NAMED = 8


def list_folder(folder: str | Path) -> list[Path]:
    """A folder's entries in order of name, without those that the system hides there."""
    try:
        entries = sorted(Path(folder).expanduser().iterdir())
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Give a folder.") from error
    return [path for path in entries if not path.name.startswith((".", "__MACOSX"))]


def name_some(paths: Sequence[Path]) -> str:
    rest = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return ", ".join(path.name for path in paths[:_NAMED]) + rest
