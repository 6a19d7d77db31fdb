"""Streamed fits: their memory, cost, passes and time, on disk and on Dask.

    python -m benchmarks.large [--mirror DIR] [--scale 1] [--seeds 5] [PART ...]

It updates its rows of benchmarks/results/large.tsv. The parts are disk, sparse_disk, dense, sparse,
growth, workers, traffic and real. All but the last use made-up data, and ``--scale`` multiplies its
number of samples. At 1, disk needs 10 GB in the temporary folder, and sparse_disk 4 GB.
Times are CPU seconds on one thread with the file cached; only workers has wall time.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from threadpoolctl import threadpool_limits

from benchmarks.scale import in_fresh_process, peak_mb
from sparsenmf import factorize
from sparsenmf.backends.exact import total_cost

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results" / "large.tsv"
RANK, FEATURES, TERMS, TERMS_A_SAMPLE, PIECE = 10, 1000, 20_000, 100, 10_000
FIRST_SEED = 10  # lower ones were used while the method was developed
CHUNKS = 16
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
Figures = dict[str, float]


def dense_pieces(samples: int, seed: int = 0) -> Iterator[np.ndarray]:
    """Rows that mix RANK atoms. To make them cheaply, the noise comes from one pool."""
    atoms = np.random.default_rng(0).gamma(0.5, 1, (RANK, FEATURES)).astype(np.float32)
    rng = np.random.default_rng([1, seed])
    noise = rng.random(PIECE * FEATURES + 10**5, np.float32) * np.float32(2)
    for first in range(0, samples, PIECE):
        piece = rng.gamma(0.5, 1, (min(PIECE, samples - first), RANK)).astype(np.float32) @ atoms
        piece += noise[rng.integers(10**5) :][: piece.size].reshape(piece.shape)
        yield piece


def sparse_pieces(samples: int) -> Iterator[Any]:
    """Each row draws one term from each of 100 bands, by one of its two topics."""
    rng, width = np.random.default_rng(0), TERMS // TERMS_A_SAMPLE
    favourites = rng.integers(width, size=(RANK, TERMS_A_SAMPLE))
    for first in range(0, samples, PIECE):
        shape = min(PIECE, samples - first), TERMS_A_SAMPLE
        pair = rng.integers(RANK, size=(2, shape[0]))
        is_first = rng.random(shape, np.float32) < rng.random((shape[0], 1))
        steps = (width * rng.random(shape, np.float32) ** 4).astype(int)
        terms = (np.where(is_first, *favourites[pair]) + steps) % width + np.arange(0, TERMS, width)
        values = rng.integers(1, 4, shape).astype(np.float32)
        arrays = values.ravel(), terms.ravel(), np.arange(0, terms.size + 1, TERMS_A_SAMPLE)
        yield scipy.sparse.csr_matrix(arrays, (shape[0], TERMS))


def write(folder: Path, samples: int, is_sparse: bool) -> Path:
    if not is_sparse:
        with (folder / "x.npy").open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (samples, FEATURES)}
            np.lib.format.write_array_header_1_0(file, header)
            for piece in dense_pieces(samples):
                piece.tofile(file)
        return folder / "x.npy"
    import h5py

    with h5py.File(folder / "x.h5", "w") as file:
        group, cells, first = file.create_group("X"), samples * TERMS_A_SAMPLE, 0
        group.attrs.update({"encoding-type": "csc_matrix", "shape": (TERMS, samples)})
        group.attrs["encoding-version"] = "0.1.0"
        group["indptr"] = np.arange(0, cells + 1, TERMS_A_SAMPLE)
        values, terms = (
            group.create_dataset(n, cells, t) for n, t in [("data", "f4"), ("indices", "i4")]
        )
        for piece in sparse_pieces(samples):
            end = first + piece.nnz
            values[first:end], terms[first:end], first = piece.data, piece.indices, end
    return folder / "x.h5"


def opened(path: Path) -> Any:
    """Features x samples for ``factorize``, and not in memory."""
    if path.suffix == ".npy":
        return np.load(path, mmap_mode="r").T
    import anndata
    import h5py

    return anndata.io.sparse_dataset(h5py.File(path)["X"])


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> tuple:
    started = clock()
    return work(), clock() - started


def load_kernels(is_sparse: bool, **options: Any) -> None:
    with TemporaryDirectory() as folder:
        factorize(opened(write(Path(folder), 60, is_sparse)), 2, sample_mb=0.02, **options)


def _alone(path: Path, sample_mb: float | None) -> Figures:
    warnings.simplefilter("ignore")
    load_kernels(path.suffix != ".npy")
    fit, seconds = timed(lambda: factorize(opened(path), RANK, sample_mb=sample_mb))
    factors = (fit.dictionary.nbytes + fit.activations.nbytes) / 1e6
    found = {"file_mb": path.stat().st_size / 1e6, "seconds": seconds, "passes": len(fit.costs) + 1}
    return found | {"mb_beside_factors": peak_mb() - factors}


def alone(samples: int, is_sparse: bool, sample_mb: float | None = None) -> Figures:
    """Memory is the peak resident size of a fresh process, with the interpreter."""
    with TemporaryDirectory() as folder:
        path = write(Path(folder), samples, is_sparse)
        return {"samples": samples} | in_fresh_process(_alone, path, sample_mb)


def growth(samples: int) -> Figures:
    small, large = (alone(count, False, 32) for count in (samples // 10, samples))
    return large | {f"{name}_of_a_tenth": value for name, value in small.items()}


def traced(data: Any, rank: int, passes_before: int = 1, **settings: Any) -> tuple:
    """A fit, with the passes that it has made and its seconds at each of its costs."""
    started, seconds = time.process_time(), []

    def note(*_: Any) -> None:
        seconds.append(time.process_time() - started)

    fit = factorize(data, rank, callback=note, **settings)
    return fit, passes_before + 1 + np.arange(len(seconds)), np.array(seconds)


def first_at(values: np.ndarray, is_reached: np.ndarray) -> float:
    return float(values[is_reached.argmax()]) if is_reached.any() else np.nan


def against_memory(samples: int, is_sparse: bool) -> Figures:
    """``MiniBatchNMF`` has its defaults and the data in memory. Its cost is that of its atoms with
    their best activations, which are found outside its time."""
    from sklearn.decomposition import MiniBatchNMF

    load_kernels(is_sparse)
    with TemporaryDirectory() as folder:
        data = opened(write(Path(folder), samples, is_sparse))
        held = data.to_memory() if is_sparse else np.array(data)
        size = 8 * held.nnz if is_sparse else held.nbytes
        fit, passes, seconds = traced(data, RANK, sample_mb=size / 10e6)
    whole, whole_seconds = timed(lambda: factorize(held, RANK))
    peer, peer_seconds = timed(lambda: MiniBatchNMF(RANK, random_state=0).fit(held.T))
    peer_cost = factorize(held, RANK, dictionary=peer.components_.T).costs[-1]
    cost, best = (total_cost(2, held, each.dictionary, each.activations) for each in (fit, whole))
    return {
        "samples": samples,
        "data_mb": size / 1e6,
        "cost_gap_percent": 100 * (cost / best - 1),
        "passes": passes[-1],
        "passes_to_1_percent": first_at(passes, fit.costs <= 1.01 * best),
        "seconds": seconds[-1],
        "seconds_in_memory": whole_seconds,
        "minibatch_cost_gap_percent": 100 * (peer_cost / best - 1),
        "minibatch_seconds": peer_seconds,
        "seconds_to_minibatch_cost": first_at(seconds, fit.costs <= peer_cost),
    }


def _chunk(seed: int, samples: int) -> np.ndarray:
    return np.vstack([*dense_pieces(samples, seed)])


def in_chunks(samples: int) -> Any:
    """Features x samples, in the memory of the active client's workers."""
    import dask.array
    from distributed import wait

    size = samples // CHUNKS
    parts = (dask.delayed(_chunk)(seed, size) for seed in range(CHUNKS))
    rows = [dask.array.from_delayed(part, (size, FEATURES), np.float32) for part in parts]
    wait(data := dask.array.concatenate(rows).T.persist())
    return data


def workers(samples: int) -> Figures:
    """Wall time, so it needs two idle cores."""
    from distributed import Client, LocalCluster

    load_kernels(False)
    found: Figures = {"samples": samples}
    for count in (1, 2):
        with LocalCluster(n_workers=count, **LOOPBACK) as cluster, Client(cluster) as client:
            client.run(load_kernels, False)
            fit = partial(factorize, in_chunks(samples), RANK, threads=1)
            found[f"seconds_on_{count}"] = timed(fit, time.perf_counter)[1]
    return found


def traffic() -> Figures:
    """All bytes that cross loopback in a pass on two workers, with the scheduler's messages."""
    import psutil
    from distributed import Client, LocalCluster

    found, marks = {"chunks": CHUNKS, "atoms_mb": 4 * RANK * FEATURES / 1e6}, []

    def mark(*_: Any) -> None:
        sent = psutil.net_io_counters(pernic=True)
        marks.append(sent.get("lo", sent.get("lo0")).bytes_sent)

    local = LocalCluster(n_workers=2, processes=False, protocol="tcp://", **LOOPBACK)
    with local, Client(local):
        for samples in (4000, 40_000):
            settings = {"sample_mb": 1, "search": False, "iterations": 4, "tolerance": 0}
            factorize(in_chunks(samples), RANK, callback=mark, **settings)
            # The last pass sends no sums.
            found[f"pass_mb_at_{samples}_samples"] = np.diff(marks[-4:-1]).mean() / 1e6
    return found


def real(name: str, recipe: str | None, mirror: str | None, seeds: range) -> Figures:
    """Means over the seeds, with a fifth of the stored cells in memory."""
    import anndata
    import dask.array
    from sklearn.metrics import normalized_mutual_info_score

    dataset, rank = _dataset(name, mirror), {"pbmc": 10, "tdt2": 30}[name]
    rows = scipy.sparse.csr_matrix(dataset.matrix.T, dtype=np.float32)
    settings = {"preprocess": recipe, "sample_mb": 8 * rows.nnz / 5e6}
    found = []
    with TemporaryDirectory() as folder, dask.config.set(scheduler="synchronous"):
        anndata.AnnData(rows).write_h5ad(path := Path(folder, "x.h5ad"))
        chunked = dask.array.from_array(rows, (len(dataset.labels) // 8 + 1, -1), asarray=False)
        forms = {"memory": rows.T, "disk": anndata.read_h5ad(path, "r"), "dask": chunked.T}
        for seed in seeds:
            found.append({})
            for form, data in forms.items():
                fit, passes, seconds = traced(data, rank, 1 + bool(recipe), seed=seed, **settings)
                found[-1][f"nmi_{form}"] = normalized_mutual_info_score(
                    dataset.labels, fit.clusters
                )
                found[-1][f"seconds_{form}"] = seconds[-1]
                if form == "memory":
                    best = fit.costs[-1]
                    continue
                found[-1][f"cost_gap_percent_{form}"] = 100 * (fit.costs[-1] / best - 1)
                found[-1][f"passes_to_1_percent_{form}"] = first_at(
                    passes, fit.costs <= 1.01 * best
                )
    table = pd.DataFrame(found)
    gaps = table[["nmi_disk", "nmi_dask"]].sub(table.nmi_memory, axis=0)
    worst = {
        "worst_cost_gap_percent": table.filter(like="cost_gap").max(axis=None),
        "worst_nmi_gap": gaps.min(axis=None),
    }
    return {"seeds": len(seeds), **table.mean(skipna=False), **worst}


@cache
def _dataset(name: str, mirror: str | None) -> Any:
    from benchmarks.datasets import known_set  # here, so that it adds nothing to a measured peak

    return known_set(name, mirror)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--mirror")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)

    def scaled(samples: int) -> int:
        return round(samples * arguments.scale)

    work: dict[str, Callable[[], Figures]] = {
        "disk": lambda: alone(scaled(2_500_000), False),
        "sparse_disk": lambda: alone(scaled(5_000_000), True),
        "dense": lambda: against_memory(scaled(250_000), False),
        "sparse": lambda: against_memory(scaled(500_000), True),
        "growth": lambda: growth(scaled(1_000_000)),
        "workers": lambda: workers(scaled(800_000)),
        "traffic": traffic,
    }
    for name, recipe in [("pbmc", "cells"), ("tdt2", "tfidf"), ("pbmc", None), ("tdt2", None)]:
        work[f"real {name} {recipe or 'raw'}"] = partial(
            real, name, recipe, arguments.mirror, seeds
        )
    warnings.simplefilter("ignore")
    for part, measure in work.items():
        if arguments.parts and not {part, part.split()[0]} & {*arguments.parts}:
            continue
        with threadpool_limits(1):
            figures = measure()
        rows = pd.DataFrame({"part": part, "measure": [*figures], "value": [*figures.values()]})
        print(rows.to_string(index=False), flush=True)
        earlier = [pd.read_table(RESULTS).query("part != @part")] if RESULTS.exists() else []
        table = pd.concat([*earlier, rows]).sort_values("part", kind="stable")
        table.to_csv(RESULTS, sep="\t", index=False, float_format="%.7g")


if __name__ == "__main__":
    main()
