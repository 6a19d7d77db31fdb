"""Time and peak memory on a made-up sparse matrix that would never fit in memory as a dense one."""

import warnings
from collections.abc import Iterator

import numpy as np
import scipy.sparse

from benchmarks.inputs import Inputs
from benchmarks.scale import in_fresh_process, peak_mb
from benchmarks.timing import Row, duration
from sparsenmf import NMF
from sparsenmf.pipeline.timer import Stopwatch

RANK, STORED_A_SAMPLE, ITERATIONS = 20, 20, 3
SETTINGS = {
    "`NMF()`": {},
    '`NMF(solver="kl")`': {"solver": "kl"},
    '`NMF(solver="hit")`': {"solver": "hit", "warmup": ITERATIONS},
}


def _counts(samples: int, features: int) -> scipy.sparse.csr_array:
    """Each sample has one count in each twentieth of the features."""
    rng, stretch = np.random.default_rng(0), features // STORED_A_SAMPLE
    columns = rng.integers(stretch, size=(samples, STORED_A_SAMPLE), dtype=np.int32)
    columns += np.arange(STORED_A_SAMPLE, dtype=np.int32) * stretch
    values = rng.integers(1, 6, columns.size, dtype=np.uint8).astype(np.float32)
    starts = np.arange(samples + 1, dtype=np.int32) * STORED_A_SAMPLE
    return scipy.sparse.csr_array((values, columns.ravel(), starts), shape=(samples, features))


def _fits(samples: int, features: int, settings: dict) -> tuple[float, float, float]:
    """The seconds for a tenth of the samples and for all, and the peak memory."""
    model, laps = NMF(RANK, max_iter=ITERATIONS, tol=0, random_state=0, **settings), []
    for count in (100, samples // 10, samples):  # the first loads the kernels
        X = _counts(count, features)
        with warnings.catch_warnings(action="ignore"), Stopwatch() as watch:
            model.fit_transform(X)
        laps.append(watch.seconds)
    return laps[1], laps[2], peak_mb()


def large(inputs: Inputs) -> Iterator[Row]:
    samples, features = inputs.large_shape
    for label, settings in SETTINGS.items():
        tenth, whole, peak = in_fresh_process(_fits, samples, features, settings)
        yield Row(
            f"{label} on {samples * STORED_A_SAMPLE:,} non-zeros",
            "times as long",
            whole / tenth,
            seconds=whole,
            against=f"1/10 of the samples {duration(tenth)}",
            note=f"{peak:,.0f} MB at peak",
        )
