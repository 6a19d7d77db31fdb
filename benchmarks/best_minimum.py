"""How near the default fit comes to the best minimum, and its time beside scikit-learn's.

    python -m benchmarks.best_minimum [--mirror DIR] [--seeds 10] [--long-runs 50] [NAME:BETA ...]

It updates its rows of benchmarks/results/best_minimum.tsv. Times are median CPU seconds of
``fit_transform`` on one thread, and costs are percentages above the lowest of any run of any
method. A long run is a plain descent from a seed of its own, to a tolerance of 1e-6.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import decomposition
from threadpoolctl import threadpool_limits

from benchmarks.datasets import known_set
from sparsenmf import NMF, factorize
from sparsenmf.backends.exact import total_cost
from sparsenmf.experiments.compare.catalog import KNOWN

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results" / "best_minimum.tsv"
PROBLEMS = ["classic:2", "pbmc:2", "tdt2:2", "cbcl:2", "classic:1", "pbmc:1", "tdt2:1"]
USED_FOR_SETTINGS = ("tdt2", "cbcl")
FIRST_LONG_SEED, PEER_SEEDS = 1000, 3


def measure(
    data: Any, rank: int, beta: float, seeds: int, long_runs: int, peer_seeds: int = PEER_SEEDS
) -> dict[str, float]:
    samples = data.T.astype(np.float64)
    terms = {"beta_loss": beta, "solver": "cd" if beta == 2 else "mu"}

    def runs(kind: type, count: int, **settings: Any) -> np.ndarray:
        """Each seed's cost and seconds."""
        found = []
        for seed in range(count):
            model, started = kind(rank, random_state=seed, **terms, **settings), time.process_time()
            activations = model.fit_transform(samples)
            seconds = time.process_time() - started
            found.append((total_cost(beta, data, model.components_.T, activations.T), seconds))
        return np.array(found).T

    def long_run(seed: int) -> float:
        fit = factorize(data, rank, seed=seed, beta=beta, tolerance=1e-6, search=False)
        return total_cost(beta, data, fit.dictionary, fit.activations)

    runs(NMF, 1, max_iter=2)  # loads the kernels
    methods = {
        "default": runs(NMF, seeds),
        "quick": runs(NMF, seeds, search=False),
        "sklearn": runs(decomposition.NMF, peer_seeds),
    }
    best_long = min(long_run(FIRST_LONG_SEED + run) for run in range(long_runs))
    best = min(best_long, *(costs.min() for costs, _ in methods.values()))
    row = {"best_cost": best, "best_long_pct": 100 * (best_long / best - 1)}
    for name, (costs, seconds) in methods.items():
        above = 100 * (costs / best - 1)
        row[f"{name}_median_pct"] = np.median(above)
        row[f"{name}_9_in_10_pct"] = np.quantile(above, 0.9, method="inverted_cdf")
        row[f"{name}_seconds"] = np.median(seconds)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problems", nargs="*", default=PROBLEMS, metavar="NAME:BETA")
    parser.add_argument("--mirror", help="a folder or address with the data")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--long-runs", type=int, default=50)
    parser.add_argument("--peer-seeds", type=int, default=PEER_SEEDS)
    arguments = parser.parse_args()
    counts = {name: getattr(arguments, name) for name in ("seeds", "long_runs", "peer_seeds")}
    for name, beta in (problem.split(":") for problem in arguments.problems):
        data = known_set(name, arguments.mirror).matrix.astype(np.float32)
        rank = KNOWN[name].form.rank
        row = {"data": name, "beta": float(beta), "rank": rank, **counts}
        row["used_for_settings"] = name in USED_FOR_SETTINGS
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            row |= measure(data, rank, float(beta), **counts)
        print(pd.Series(row).to_string(), end="\n\n", flush=True)
        earlier = [pd.read_table(RESULTS)] if RESULTS.exists() else []
        table = pd.concat([*earlier, pd.DataFrame([row])])
        table = table.drop_duplicates(["data", "beta"], keep="last")
        table.to_csv(RESULTS, sep="\t", index=False, float_format="%.7g")


if __name__ == "__main__":
    main()
