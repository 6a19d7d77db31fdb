"""Checks of what docs/reading-a-fit.md offers, on real data and on noise.

python -m benchmarks.reading [--mirror DIR] [markers] [noise] [consensus] [rank]
"""

import argparse
import re
import time
import warnings

import numpy as np
import pandas as pd

from benchmarks.datasets import known_set
from sparsenmf import factorize, select_rank

HOUSEKEEPING = re.compile(r"RP[LS]\d|RPLP|RPSA|MT-|TMSB|(MALAT1|B2M|ACTB|EEF1A1)$")


def markers(mirror: str | None) -> None:
    """The share of housekeeping genes among each atom's first ten, on pbmc at rank 10."""
    pbmc = known_set("pbmc", mirror)
    is_housekeeping = np.array([bool(HOUSEKEEPING.match(gene)) for gene in pbmc.feature_names])
    for preprocess in (None, "cells"):
        fit = factorize(pbmc.matrix, 10, preprocess=preprocess)
        strongest = is_housekeeping[np.argsort(-fit.dictionary, axis=0)[:10]].mean()
        top = is_housekeeping[fit.top_features(10).feature].mean()
        print(f"pbmc, {preprocess}: {strongest:.0%} of the strongest, {top:.0%} of top_features")


def noise(_mirror: str | None) -> None:
    """Each rank's largest stability, on uniform noise of 100 x 200."""
    data = np.random.default_rng(0).random((100, 200))
    found = [factorize(data, rank, restarts=5).stability.max() for rank in range(2, 11)]
    print("noise, ranks 2 to 10:", np.round(found, 2))


def consensus(mirror: str | None) -> None:
    """Brunet's leukaemia samples under KL, at the first minimum as in that paper."""
    samples = known_set("all_aml", mirror)
    for rank in range(2, 6):
        fit = factorize(samples.matrix, rank, beta=1, restarts=10, search=False)
        agreeing = pd.crosstab(fit.clusters, samples.labels).max(axis=1).sum()
        print(
            f"all_aml, rank {rank}: cophenetic {fit.cophenetic:.3f}, stability "
            f"{np.sort(fit.stability).round(2)}, {agreeing} of 38 in their cluster's main class"
        )


def rank(mirror: str | None) -> None:
    """select_rank on the raw counts of tdt2."""
    data = known_set("tdt2", mirror).matrix
    for seed in range(4):
        started, found = time.process_time(), select_rank(data, seed=seed)
        seconds = time.process_time() - started
        print(f"tdt2, seed {seed}: {found}, errors up to {found.errors.max():.2f}, {seconds:.0f} s")


def main() -> None:
    checks = {check.__name__: check for check in (markers, noise, consensus, rank)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--mirror", help="a folder or address with the data")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.checks:
        checks[name](arguments.mirror)


if __name__ == "__main__":
    main()
