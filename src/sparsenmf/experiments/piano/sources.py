"""The jobs that make the recordings of the demo and of the official edition."""

from pathlib import Path
from urllib.parse import unquote

from sparsenmf.data import official
from sparsenmf.data.demo import write_demo_piano
from sparsenmf.pipeline.stamps import Output


def synthesise(files: list[Output], pieces: int, seconds: float) -> None:
    write_demo_piano(files[0].parent, pieces, seconds, seed=0)


def download(archive: Path, mirror: str | None) -> None:
    """A mirror holds the archive as official/ENSTDkCl.zip."""
    source = f"{mirror.rstrip('/')}/official/{archive.name}" if mirror else official.URL
    print(f"Fetching {source}")
    official.download_archive(archive, source)


def unpack_piece(archive: Path, audio: Output, labels: Output, piece: str) -> None:
    official.unpack_piece(archive, unquote(piece), audio, labels)


def unpack_notes(archive: Path, audio: Output, labels: Output) -> None:
    official.join_isolated_notes(archive, audio, labels)
