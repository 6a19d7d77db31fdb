"""Download or copy the files of the manifest, and keep only those whose checksum holds."""

import csv
import hashlib
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path


class Entry(NamedTuple):
    file: str  # relative to a mirror's root
    bytes: int
    sha256: str
    url: str


def read_manifest(path: str | Path) -> dict[str, Entry]:
    """The manifest's entries by file name."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return {
                row["file"]: Entry(row["file"], int(row["bytes"]), row["sha256"], row["url"])
                for row in csv.DictReader(file, delimiter="\t")
            }
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a manifest. It needs the tab-separated columns "
            f"{', '.join(Entry._fields)}, all filled in."
        ) from error


def fetch(entry: Entry, target: str | Path, mirror: str | Path | None = None) -> None:
    """Put a checked copy of the entry at ``target``, from its address or from a mirror.

    A mirror is a folder or a web address under which ``entry.file`` lies.
    """
    if not mirror:
        source = entry.url
    elif is_url(mirror):
        source = f"{str(mirror).rstrip('/')}/{quote(entry.file)}"
    else:
        source = str(Path(mirror).expanduser() / entry.file)
    retrieve(
        source,
        target,
        f"sha256:{entry.sha256}",
        advice="run again, or pass --config mirror=DIR_OR_URL with a good copy of the data",
    )


def is_url(source: str | Path) -> bool:
    return urlsplit(str(source)).scheme in ("http", "https")


def has_checksum(path: str | Path, checksum: str) -> bool:
    """Whether a file matches a checksum written as ``algorithm:digest``."""
    algorithm, digest = checksum.lower().split(":")
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == digest


def retrieve(source: str, target: str | Path, checksum: str, advice: str) -> None:
    """Copy a file or download an address. ``target`` appears only if the checksum holds."""
    if has_checksum(target, checksum):
        return
    try:
        with atomic_path(target) as partial:
            if is_url(source):
                from sparsenmf.data.download import download

                digest = checksum.partition(":")[2][:12]
                download(source, partial, Path(target).with_name(f".resume-{digest}"), advice)
            else:
                shutil.copyfile(source, partial)
            if not has_checksum(partial, checksum):
                raise InputError(
                    f"{source} has the wrong checksum (expected {checksum}), so it was not kept. "
                    f"That copy is damaged or of another edition: {advice}."
                )
    except OSError as error:
        raise InputError(
            f"Cannot copy {source} to {target}: {error.strerror}. Check both places, then {advice}."
        ) from error
