"""How well the walk-throughs' commands cluster pbmc and tdt2, beside the usual recipes.

    python benchmarks/findings.py [--mirror DIR] [sparsenmf] [scikit-learn] [cNMF]

It updates its rows of benchmarks/results/findings.tsv, over seeds 0 to 4. cNMF needs `pip install
cnmf`. Times are CPU seconds on one thread: the whole command for sparsenmf, with start-up, reading
and the page, and only the work on the loaded matrix for the others.
"""

import argparse
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import rdata
from scipy.io import loadmat
from scipy.sparse import csr_matrix
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from sparsenmf.core.preprocessing import learn, statistics
from sparsenmf.core.reading import clusters
from sparsenmf.data.fetch import fetch, read_manifest
from sparsenmf.data.matrices import read_matrix

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results" / "findings.tsv"
SEEDS, CNMF_FITS = range(5), 10
# The variable that holds the counts, the rank, and the preprocessing.
SETS = {"pbmc.RData": ("counts", 10, "cells"), "tdt2.mat": ("fea", 30, "tfidf")}

Clusters = dict[str, Any]  # by the rule that gave them


def command(path: Path, counts: Any, seed: int) -> Clusters:
    variable, rank, recipe = SETS[path.name]
    flags = (
        f"--variable {variable} --samples rows --preprocess {recipe} --rank {rank} --seed {seed}"
    )
    words = [sys.executable, "-m", "sparsenmf", "factorize", str(path), *flags.split()]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
    with TemporaryDirectory() as out:
        subprocess.run([*words, "--out", out], check=True, env=os.environ | threads)
        return {"usage": pd.read_table(Path(out, "clusters.tsv"))["cluster"]}


def scikit_learn(path: Path, counts: Any, seed: int) -> Clusters:
    """It has no recipe for cells, so it gets ours."""
    _, rank, recipe = SETS[path.name]
    if recipe == "tfidf":
        data = TfidfTransformer().fit_transform(counts)
    else:
        cells = learn(recipe, statistics(counts.T))
        data = cells.apply(counts.T)[np.flatnonzero(cells.scales)].T
    model = NMF(rank, random_state=seed)
    weights = model.fit_transform(data)
    return {"weight": weights.argmax(axis=1), "usage": clusters(model.components_.T, weights.T)}


def cnmf(path: Path, counts: Any, seed: int) -> Clusters:
    """With its defaults, but a tenth of its 100 fits."""
    from anndata import AnnData
    from cnmf import cNMF

    rank = SETS[path.name][1]
    with TemporaryDirectory() as out:
        AnnData(counts).write_h5ad(stored := f"{out}/counts.h5ad")
        run = cNMF(out, "run")
        run.prepare(stored, rank, n_iter=CNMF_FITS, seed=seed)
        run.factorize()
        run.combine()
        run.consensus(rank, show_clustering=False)
        return {"usage": run.load_results(rank, 0.5)[0].to_numpy().argmax(axis=1)}


METHODS: dict[str, Callable[..., Clusters]] = {
    "sparsenmf": command,
    "scikit-learn": scikit_learn,
    "cNMF": cnmf,
}


def labels_of(path: Path) -> dict[str, Any]:
    if path.suffix == ".mat":
        return {"topic": loadmat(path)["gnd"].ravel()}
    samples = rdata.read_rda(path)["pbmc_facs"]["samples"]
    return {name: samples[name].astype(str) for name in ("subpop", "celltype")}


def measure(path: Path, method: str) -> pd.DataFrame:
    counts = csr_matrix(read_matrix(path, variable=SETS[path.name][0]).values, dtype=float)
    truths, rows = labels_of(path), []
    for seed in SEEDS:
        before = sum(os.times()[:4])
        found = METHODS[method](path, counts, seed)
        seconds = sum(os.times()[:4]) - before
        for labels, truth in truths.items():
            for rule, groups in found.items():
                nmi = normalized_mutual_info_score(truth, groups)
                rows.append((path.stem, method, labels, rule, nmi, seconds))
    keys = ["data", "method", "labels", "largest"]
    table = pd.DataFrame(rows, columns=[*keys, "nmi", "seconds"]).groupby(keys, as_index=False)
    scores = {"nmi": ("nmi", "mean"), "lowest": ("nmi", "min"), "highest": ("nmi", "max")}
    return table.agg(**scores, seconds=("seconds", "median")).round(3)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("methods", nargs="*", default=["sparsenmf", "scikit-learn"])
    parser.add_argument("--mirror")
    arguments = parser.parse_args()
    manifest = read_manifest(ROOT / "config" / "manifest.tsv")
    with (
        TemporaryDirectory() as folder,
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
    ):
        for name, (*_, recipe) in SETS.items():
            fetch(manifest[f"matrices/{name}"], path := Path(folder, name), arguments.mirror)
            for method in (
                each for each in arguments.methods if recipe == "cells" or each != "cNMF"
            ):
                table = measure(path, method)
                if RESULTS.exists():
                    table = pd.concat([table, pd.read_table(RESULTS)])
                keys = ["data", "labels", "method", "largest"]
                table.drop_duplicates(keys).sort_values(keys).to_csv(RESULTS, sep="\t", index=False)
    print(RESULTS.read_text())


if __name__ == "__main__":
    main()
