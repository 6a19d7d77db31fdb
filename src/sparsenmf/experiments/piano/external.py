"""The piano's job for a solver that is another program."""

from pathlib import Path

from sparsenmf.core.starts import random_start
from sparsenmf.experiments.piano.parts import spans
from sparsenmf.files import load_arrays
from sparsenmf.pipeline.exchange import write_problem
from sparsenmf.pipeline.stamps import Output


def export(
    matrix: Path, problem: list[Output], scope: str, atoms: int, seed: int, part: int
) -> None:
    stored = load_arrays(matrix, "data", "bounds")
    frames = stored["data"][:, spans(stored["bounds"], scope)[part]]
    write_problem(problem, frames, random_start(frames, atoms, seed))
