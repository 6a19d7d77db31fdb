"""Download or copy the files of the manifest, and keep only those whose checksum holds."""

import csv
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path

_ATTEMPTS = 3
_TIMEOUT_SECONDS = 60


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
    import pooch

    algorithm, digest = checksum.lower().split(":")
    return Path(path).is_file() and pooch.file_hash(str(path), algorithm) == digest


def retrieve(source: str, target: str | Path, checksum: str, advice: str) -> None:
    """Copy a file or download an address. ``target`` appears only if the checksum holds."""
    if has_checksum(target, checksum):
        return
    try:
        with atomic_path(target) as partial:
            if is_url(source):
                _download(source, partial, advice)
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


def _download(url: str, path: Path, advice: str) -> None:
    import pooch
    import requests

    downloader = pooch.HTTPDownloader(chunk_size=1 << 20, timeout=_TIMEOUT_SECONDS)
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            downloader(url, str(path), None)
            return
        except requests.RequestException as error:
            if error.response is not None:
                cause = f"the server answered {error.response.status_code} {error.response.reason}"
            elif isinstance(error, requests.exceptions.ChunkedEncodingError):
                cause = "the connection was cut"
            else:
                cause = f"the server could not be reached ({type(error).__name__})"
            if attempt == _ATTEMPTS:
                raise InputError(
                    f"Cannot download {url}: {cause}. Check the network, then {advice}."
                ) from error
