"""The job that downloads one file of the manifest."""

from pathlib import Path

from sparsenmf.data.fetch import Entry, fetch


def fetch_file(target: Path, entry: list, mirror: str | None) -> None:
    """``target`` is no Output: `fetch` checks and publishes it, and resumes from beside it."""
    wanted = Entry(*entry)
    print(f"Fetching {wanted.file} ({wanted.bytes:,} bytes) from {mirror or wanted.url}")
    fetch(wanted, target, mirror)
