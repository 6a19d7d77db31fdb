"""Download the official MAPS archive, and unpack the parts that a run needs."""

from pathlib import Path
from urllib.parse import unquote

from sparsenmf.data import official


def download(archive: Path, mirror: str | None) -> None:
    """A mirror holds the archive as official/ENSTDkCl.zip."""
    source = f"{mirror.rstrip('/')}/official/{archive.name}" if mirror else official.URL
    print(f"Fetching {source}")
    official.download_archive(archive, source)


def unpack_piece(archive: str | Path, audio: Path, labels: Path, piece: str) -> None:
    official.unpack_piece(archive, unquote(piece), audio, labels)


def unpack_notes(archive: str | Path, audio: Path, labels: Path) -> None:
    official.join_isolated_notes(archive, audio, labels)
