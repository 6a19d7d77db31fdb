"""How often select_rank, and three rivals, find a planted rank to within one.

    python benchmarks/select_rank.py [--problems 200] [--first-seed 10000]
    python benchmarks/select_rank.py --counts [--problems 200]

The settings of select_rank were chosen on seeds below 1000. No problem is left out, although
in some the weakest atoms lie under the noise. With --counts it takes those of the problems
that have Poisson noise, as they are and with uneven features, under least squares and under KL.
"""

import argparse
import time
import warnings
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

from sparsenmf import factorize, select_rank

RANKS = range(1, 26)


def planted_problem(seed: int, unevenness: float = 0.0) -> tuple[np.ndarray, int, dict[str, str]]:
    """Data, its planted rank, and the groups that it belongs to.

    ``unevenness`` is the deviation of the logarithm of the features' levels.
    """
    rng = np.random.default_rng(seed)

    def log_uniform(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    rank = int(rng.integers(3, 21))
    shape = [int(log_uniform(max(30, 3 * rank), 250)), int(log_uniform(100, 600))]
    rng.shuffle(shape)
    draw = rng.random if rng.random() < 0.5 else rng.standard_exponential
    densities = rng.choice([1, 0.5, 0.2], 2)
    left, right = (
        draw((length, rank)) * (rng.random((length, rank)) < density)
        for length, density in zip(shape, densities, strict=True)
    )
    clean = left @ right.T
    clean *= np.random.default_rng([seed, 1]).lognormal(0, unevenness, (len(clean), 1))
    level = log_uniform(0.01, 0.5)
    deviation = level * clean.std()
    noise = str(rng.choice(["gaussian", "poisson", "gamma"]))
    if noise == "gaussian":
        data = np.maximum(clean + rng.normal(0, deviation, clean.shape), 0)
    elif noise == "poisson":
        even = left @ right.T
        data = rng.poisson(clean * even.mean() / (level * even.std()) ** 2).astype(float)
    else:
        order = np.mean(clean**2) / deviation**2
        data = clean * rng.gamma(order, 1 / order, clean.shape)
    groups = {
        "noise": noise,
        "level": "1 to 20%" if level < 0.2 else "20 to 50%",
        "factors": "dense" if densities.min() == 1 else "sparse",
    }
    return data, rank, groups


def held_out_entries(data: np.ndarray) -> int:
    return select_rank(data, RANKS).rank


def held_out_blocks(data: np.ndarray) -> int:
    """Owen and Perry's bi-cross-validation of the SVD, in 3 x 3 blocks."""
    rng = np.random.default_rng(0)
    row_folds, column_folds = (rng.permutation(length) % 3 for length in data.shape)
    errors = np.zeros(len(RANKS))
    for row_fold, column_fold in np.ndindex(3, 3):
        rows, columns = row_folds == row_fold, column_folds == column_fold
        u, s, vt = np.linalg.svd(data[~rows][:, ~columns], full_matrices=False)
        left = data[rows][:, ~columns] @ vt.T / np.maximum(s, 1e-12 * s[0])
        right = u.T @ data[~rows][:, columns]
        block = data[rows][:, columns]
        errors += [np.sum((block - left[:, :k] @ right[:k]) ** 2) for k in RANKS]
    return RANKS[int(errors.argmin())]


def singular_value_threshold(data: np.ndarray) -> int:
    """Gavish and Donoho's threshold for white noise of unknown level."""
    values = np.linalg.svd(data, compute_uv=False)
    factor = np.polyval([0.56, -0.95, 1.82, 1.43], min(data.shape) / max(data.shape))
    return int(np.sum(values > factor * np.median(values)))


class _Settled(Exception):
    """Ends a fit from its callback."""


def _settled_cost(data: np.ndarray, rank: int) -> float:
    """The cost at the first iteration that changes it by no more than 0.1%."""
    costs: list[float] = []

    def watch(_: int, cost: float, *__: np.ndarray) -> None:
        costs.append(cost)
        if len(costs) > 1 and abs(costs[-2] - cost) <= 1e-3 * costs[-2]:
            raise _Settled

    with suppress(_Settled):
        factorize(data, rank, "scwa", warm=True, outer=100, tolerance=0, callback=watch)
    return costs[-1]


def information_criterion(data: np.ndarray) -> int:
    """Schwarz's criterion on least-squares NMF, under Gaussian noise."""

    def criterion(rank: int) -> float:
        cost = _settled_cost(data, rank)
        return data.size * np.log(cost) + rank * sum(data.shape) * np.log(data.size)

    return min(RANKS, key=criterion)


METHODS = [held_out_entries, held_out_blocks, singular_value_threshold, information_criterion]


def on_counts(seeds: range) -> None:
    records = []
    for seed, unevenness, beta in product(seeds, (0, 2), (2, 1)):
        data, rank, groups = planted_problem(seed, unevenness)
        if groups["noise"] == "poisson":
            started, found = time.process_time(), select_rank(data, beta=beta)
            outcome = abs(found.rank - rank) <= 1, found.rank == rank, found.is_clear
            records.append((unevenness, beta, 1, *outcome, time.process_time() - started))
            print(seed, rank, found, *records[-1], flush=True)
    columns = ["unevenness", "beta", "problems", "within_one", "exact", "clear", "seconds"]
    print(pd.DataFrame(records, columns=columns).groupby(columns[:2]).sum().round(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--counts", action="store_true")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The largest rank tried")
    seeds, records = range(arguments.first_seed, arguments.first_seed + arguments.problems), []
    if arguments.counts:
        on_counts(seeds)
        return
    for seed in seeds:
        data, rank, groups = planted_problem(seed)
        for method in METHODS:
            started = time.process_time()
            miss = abs(method(data) - rank)
            outcome = {"within_one": 100 * (miss <= 1), "exact": 100 * (miss == 0)}
            seconds = time.process_time() - started
            records.append({"method": method.__name__, "seconds": seconds, **outcome, **groups})
    table = pd.DataFrame(records)
    overall = table.groupby("method", sort=False)[["within_one", "exact", "seconds"]].mean()
    print(f"Percent of {arguments.problems} problems, and mean CPU seconds\n{overall.round(2)}")
    for group in groups:
        share = table.pivot_table("within_one", "method", group, sort=False)
        print(f"\nPercent within one\n{share.round(1)}")


if __name__ == "__main__":
    main()
