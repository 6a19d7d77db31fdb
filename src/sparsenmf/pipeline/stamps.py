"""Where a job's stamp lies, and how files are described in it. ledger.py checks stamps.

Every job loads this module, so an edit to it reruns them all.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

Output = Annotated[Path, "output"]  # in a job's signature: a file that the runner publishes
SOURCE = Path(__file__).resolve().parents[2]


class DataPath(str):
    """A file or folder among a rule's params. Like an input, it counts by its content.

    The param must be a function, since Snakemake turns any other into plain text.
    """


def stamp_path(output: str | Path, suffix: str = "json") -> Path:
    return Path(output).parent / ".stamps" / f"{Path(output).name}.{suffix}"


def file_digest(path: str | Path, algorithm: str = "sha256") -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def write_json(path: Path, content: object) -> None:
    """Another run may be reading the file, so it is replaced whole."""
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    partial.write_text(json.dumps(content), encoding="utf-8")
    partial.replace(path)


def read_json(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def files_under(path: str | Path) -> list[Path]:
    """A file itself, or the visible files of a folder."""
    if not Path(path).is_dir():
        return [Path(path)]
    found = (Path(top, name) for top, _, names in os.walk(path, followlinks=True) for name in names)
    return sorted(file for file in found if not file.name.startswith(".") and file.is_file())


def file_status(file: Path) -> list[int] | None:
    """Any write changes this, even one that is undone or that restores the date."""
    with suppress(OSError):
        status = file.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    return None
