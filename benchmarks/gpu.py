"""Time whole warm calls on a GPU, transfers included, beside torchnmf on the same card.

    pip install -e '.[cuda,peers]'
    python -m benchmarks.gpu [--mirror DIR_OR_URL]

It prints a table, and fails if a fit ends more than 0.5% from the CPU's cost.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.inputs import real_inputs
from sparsenmf import InputError, factorize
from sparsenmf.backends.cuda.arrays import free_bytes, is_simulated
from sparsenmf.core.starts import random_start

SAME_COST = 0.005
FITS = (("hit", 264, 25), ("kl", 88, 200))  # solver, rank, iterations


def card_name() -> str:
    if is_simulated():
        return "numba's CUDA simulator"
    import cupy

    return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    """Wall time, after a call that compiles. Each call ends by fetching its result."""
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def rows(data: np.ndarray, fits: tuple, repeats: int) -> Iterator[dict]:
    longer = np.asfortranarray(np.tile(data, 10))
    for solver, rank, iterations in fits:
        fit = partial(factorize, rank=rank, solver=solver, iterations=iterations, tolerance=0)
        seconds = [
            best_seconds(partial(fit, each, device="cuda"), repeats) for each in (data, longer)
        ]
        row = {"solver": solver, "rank": rank, "iterations": iterations, "seconds": seconds[0]}
        row["ten_times_the_frames"] = seconds[1] / seconds[0]
        row["cost_gap"] = abs(fit(data, device="cuda").costs[-1] / fit(data).costs[-1] - 1)
        if solver == "kl" and peers.is_installed("torchnmf") and not is_simulated():
            ours = partial(fit, data, device="cuda")
            theirs = peers.torchnmf(data, *random_start(data, rank, 0), beta=1, device="cuda")
            runs = {"ms": lambda n, run=ours: run(iterations=n), "torchnmf_ms": theirs}
            for name, run in runs.items():  # the difference leaves transfers out
                short, long = (best_seconds(partial(run, n * iterations), repeats) for n in (1, 2))
                row[f"{name}_an_iteration"] = 1000 * (long - short) / iterations
        yield row


def main() -> str | None:
    """Returns the message to fail with, if any."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mirror", metavar="DIR_OR_URL", help="take the data from a mirror")
    mirror = parser.parse_args().mirror
    with TemporaryDirectory() as scratch:
        try:
            free_bytes()
            inputs = real_inputs(mirror, Path(scratch), repeats=5)
        except InputError as error:
            return str(error).replace("--config mirror=", "--mirror ")
    table = pd.DataFrame(rows(inputs.spectrogram, FITS, inputs.repeats)).assign(card=card_name())
    table.to_csv(sys.stdout, sep="\t", index=False, float_format="%.4g")
    return "A fit ended too far from the CPU's cost." if table.cost_gap.max() > SAME_COST else None


if __name__ == "__main__":
    sys.exit(main())
