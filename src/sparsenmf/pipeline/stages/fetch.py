"""Download one file."""

from pathlib import Path

from sparsenmf.data.fetch import Entry, fetch


def fetch_file(
    target: Path, file: str, size: int, sha256: str, url: str, mirror: str | None
) -> None:
    print(f"Fetching {file} ({size:,} bytes) from {mirror or url}")
    fetch(Entry(file, size, sha256, url), target, mirror)
