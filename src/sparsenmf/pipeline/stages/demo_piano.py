"""Synthesise the demo's recordings."""

from pathlib import Path

from sparsenmf.data.demo import write_demo_piano


def synthesise(files: list[Path], pieces: int, seconds: float) -> None:
    write_demo_piano(files[0].parent, pieces, seconds, seed=0)
