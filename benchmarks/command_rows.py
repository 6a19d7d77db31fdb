"""Wall-clock time of whole commands, start-up included."""

import json
import math
import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.inputs import ROOT, Inputs
from benchmarks.timing import Row, Side, race
from sparsenmf.core.factorization import load_kernels

RECORD = ROOT / "results" / "reference" / "usage.json"
_FIRST_CALL = "import sparsenmf; sparsenmf.factorize([[1, 2], [3, 4]], 1, 'kl')"


def _timed(work: str, arguments: list[str], target: float, repeats: int) -> Row:
    def run(_: int) -> None:
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{work} failed:\n{done.stdout}{done.stderr}")

    seconds = race([Side(work, run)], repeats, clock=time.perf_counter)[work].seconds
    return Row(work, "s", seconds, at_most=target)


def start_up(inputs: Inputs) -> Iterator[Row]:
    load_kernels("kl")
    yield _timed("`import sparsenmf`", ["-c", "import sparsenmf"], 0.5, inputs.repeats)
    yield _timed("import and a first `factorize`", ["-c", _FIRST_CALL], math.nan, inputs.repeats)


def dry_run(inputs: Inputs) -> Iterator[Row]:
    """In an empty folder, so that every job is planned."""
    places = ["--snakefile", str(ROOT / "Snakefile"), "--directory", str(inputs.scratch / "dry")]
    arguments = ["-m", "snakemake", "--dry-run", "--cores", "2", *places]
    yield _timed("a dry run of the whole workflow", arguments, 5, inputs.repeats)


def reproduction(_: Inputs) -> Iterator[Row]:
    work = "the whole default reproduction"
    if RECORD.is_file():
        record = json.loads(RECORD.read_text(encoding="utf-8"))
        source = f"as recorded in `results/reference`, on {record['cores']} cores"
        yield Row(work, "minutes", record["wall_s"] / 60, at_most=25, against=source)
    else:
        yield Row(work, "minutes", math.nan, at_most=25, against="no record of a finished run")
