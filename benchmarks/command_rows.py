"""CPU time of whole programs, start-up included."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from tempfile import mkdtemp

from benchmarks.contest import OURS, speed_up_row
from benchmarks.inputs import ROOT, Inputs
from benchmarks.timing import Row, Side, Timing, race

_FIRST_FIT = "from {} import NMF; NMF(2, random_state=0).fit([[1, 2, 3], [4, 1, 5], [2, 2, 0]])"


def _python(arguments: list[str], settings: dict[str, str], _: int) -> None:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | settings
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=environment
    )
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stdout}{done.stderr}")


def _timed(name: str, arguments: list[str], repeats: int, **settings: str) -> Timing:
    side = Side(name, partial(_python, arguments, settings))
    return race([side], repeats)[name]


def start_up(inputs: Inputs) -> Iterator[Row]:
    ours, cache = ["-c", _FIRST_FIT.format("sparsenmf")], mkdtemp(dir=inputs.scratch)
    theirs = _timed(
        "scikit-learn", ["-c", _FIRST_FIT.format("sklearn.decomposition")], inputs.repeats
    )
    for work, repeats in (("the first time, which compiles", 1), ("from then on", inputs.repeats)):
        timing = _timed(OURS, ours, repeats, NUMBA_CACHE_DIR=cache)
        yield speed_up_row(f"A script that fits a 3 x 3 matrix, {work}", timing, [theirs], [])


def commands(inputs: Inputs) -> Iterator[Row]:
    """The dry run is in an empty folder, so that every job is planned."""
    places = ["--snakefile", str(ROOT / "Snakefile"), "--directory", str(inputs.scratch / "dry")]
    programs = {
        "`import sparsenmf`": ["-c", "import sparsenmf"],
        "A dry run of the whole workflow": [
            "-m",
            "snakemake",
            "--dry-run",
            "--cores",
            "2",
            *places,
        ],
    }
    for work, arguments in programs.items():
        yield Row(work, seconds=_timed(work, arguments, inputs.repeats).seconds)
