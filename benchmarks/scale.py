"""Time and peak memory as the data grows, each curve in a fresh process.

The data is repeated up to 10 times, with short runs at the smaller rank. A solver's memory is its
peak resident size, less that of the interpreter with its kernels loaded. The long audio is the
16 kHz recordings end to end, and its peak includes the interpreter.
"""

import itertools
import multiprocessing
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.inputs import Inputs
from benchmarks.timing import Row, Side, duration, race
from sparsenmf import factorize
from sparsenmf.core.factorization import load_kernels
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.solvers import find_solver

MULTIPLES = (1, 3, 10)
# One of each family: blocked and whole-matrix gradient steps, dense, Newton and greedy.
SOLVERS: dict[str, dict[str, int]] = {
    "gpsr_bb": {"outer": 3, "constraint": 1},
    "lin_pg": {"outer": 2},
    "hellinger": {"iterations": 2},
    "hit": {"warmup": 1, "iterations": 1},
    "nmf_l0": {"iterations": 1},
}
ERBT = "ERBT"
_LONG_SECONDS = 2


def peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _point(work: str, multiple: int, run: Callable[[], int], repeats: int) -> dict[str, Any]:
    """``run`` returns the bytes that the job cannot do without."""
    sides = [Side(work, lambda _: run())]
    timing = race(sides, 1)[work]
    if timing.seconds < _LONG_SECONDS and repeats > 1:
        timing = race(sides, repeats)[work]
    sizes = {"needed_mb": timing.result / 1e6, "peak_mb": peak_mb()}
    return {"work": work, "multiple": multiple, "seconds": timing.seconds, **sizes}


def _factorize(data: np.ndarray, rank: int, solver: str, options: dict[str, Any]) -> int:
    result = factorize(data, rank, solver, tolerance=0, threads=1, **options)
    return data.nbytes + result.dictionary.nbytes + result.activations.nbytes


def _solver_curve(
    solver: str, options: dict[str, Any], path: Path, shape: tuple, rank: int, repeats: int
) -> list[dict[str, Any]]:
    load_kernels(solver)
    own, points = {"interpreter_mb": peak_mb()}, []
    # Pages count once they are written, so each size adds only its own copies.
    copies = np.empty((max(MULTIPLES), shape[1], shape[0]), np.float32)
    for multiple in MULTIPLES:
        for copy in copies[:multiple]:
            with path.open("rb") as file:
                file.readinto(copy)
        run = partial(_factorize, copies[:multiple].reshape(-1, shape[0]).T, rank, solver, options)
        points.append(_point(solver, multiple, run, repeats) | own)
    return points


def _erbt_curve(path: Path, seconds: int, repeats: int) -> list[dict[str, Any]]:
    def transform(multiple: int) -> int:
        return erbt_file(path, seconds * multiple / max(MULTIPLES))[0].nbytes

    erbt_file(path, 1)
    own = {"interpreter_mb": peak_mb()}
    return [_point(ERBT, size, partial(transform, size), repeats) | own for size in MULTIPLES]


def _long_recording(inputs: Inputs) -> Path:
    """The whole pieces end to end, and again from the first until the file is long enough."""
    path, rate = inputs.scratch / "long.wav", soundfile.info(inputs.pieces[0]).samplerate
    with soundfile.SoundFile(path, "w", rate, soundfile.info(inputs.pieces[0]).channels) as file:
        pieces = itertools.cycle(inputs.pieces)
        while (missing := inputs.long_audio_seconds * rate - file.frames) > 0:
            file.write(soundfile.read(next(pieces), missing, dtype="int16")[0])
    return path


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    # A spawned process would inherit this one's peak memory; a child of the small server does not.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_on_one_thread, function, *arguments).result()


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with threadpool_limits(1):
        return function(*arguments)


def measure_curves(inputs: Inputs) -> pd.DataFrame:
    points, path = [], inputs.scratch / "matrix.float32"
    for solver, options in SOLVERS.items():
        load_kernels(solver)
        on_digits = "outer" in find_solver(solver).options
        data = inputs.digits if on_digits else inputs.spectrogram
        rank = (inputs.digit_ranks if on_digits else inputs.piano_ranks)[0]
        data.T.tofile(path)
        arguments = solver, options, path, data.shape, rank, inputs.repeats
        points += in_fresh_process(_solver_curve, *arguments)
    recording = _long_recording(inputs)
    points += in_fresh_process(_erbt_curve, recording, inputs.long_audio_seconds, inputs.repeats)
    curves = pd.DataFrame(points)
    curves["growth"] = curves.seconds / curves.groupby("work").seconds.transform("first")
    curves["memory_ratio"] = (curves.peak_mb - curves.interpreter_mb) / curves.needed_mb
    return curves


def curve_rows(curves: pd.DataFrame, audio_seconds: int) -> Iterator[Row]:
    for name, curve in curves.groupby("work", sort=False):
        last = curve.iloc[-1]
        work = f"`{name}` on {last.multiple} times the data"
        if name == ERBT:
            work = f"ERBT of {audio_seconds / 60:g} minutes"
        small = f"1/{last.multiple} of it {duration(curve.seconds.iloc[0])}"
        memory = f"{last.memory_ratio:.2f} times the {last.needed_mb:.0f} MB of data and factors"
        note = f"{last.peak_mb:.0f} MB at peak" if name == ERBT else memory
        yield Row(work, "times as long", last.growth, last.seconds, small, note)
