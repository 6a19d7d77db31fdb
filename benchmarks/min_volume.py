"""How near min_volume comes to true spectra: planted ones, and then those of Samson.

    python benchmarks/min_volume.py planted [--problems 24]
    python benchmarks/min_volume.py samson [--mirror DIR] [--volume WEIGHT]

The default weight is the one with the least mean angle on the planted problems. Samson played no
part in choosing it. Angles are in degrees, and averaged over atoms that are matched one to one.
"""

import argparse
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter1d

from sparsenmf import factorize
from sparsenmf.core.starts import purest_samples
from sparsenmf.data.fetch import fetch, read_manifest
from sparsenmf.experiments.compare.metrics.angle import match

MANIFEST = Path(__file__).resolve().parents[1] / "config" / "manifest.tsv"
WEIGHTS = (0.002, 0.005, 0.01, 0.02, 0.05)


def planted_problem(seed: int) -> tuple[np.ndarray, np.ndarray, dict[str, object]]:
    """Mixtures, their true spectra, and the groups that the problem belongs to."""
    rng = np.random.default_rng(seed)
    rank, bands, pixels = int(rng.integers(3, 7)), int(rng.integers(50, 200)), 1000

    def curves(*shape: int) -> np.ndarray:
        smooth = gaussian_filter1d(rng.standard_normal((bands, *shape)), bands / 20, axis=0)
        return smooth / smooth.std()

    spectra = np.exp(rng.uniform(0.3, 1) * curves(rank)) * rng.uniform(0.2, 1, rank)
    snr, purity, variation = (
        (20, 30, 40)[seed % 3],
        (0.8, 1)[seed // 3 % 2],
        (0, 0.05)[seed // 6 % 2],
    )
    shares = rng.dirichlet(np.full(rank, rng.uniform(0.1, 1)), 20 * pixels)
    shares = shares[shares.max(axis=1) <= purity][:pixels].T
    shares *= rng.uniform(0.5, 1.5, shares.shape[1])  # the light differs from pixel to pixel
    own = spectra[:, :, None] * np.exp(variation * curves(*shares.shape))
    clean = np.einsum("bkn,kn->bn", own, shares)
    noise = rng.normal(0, np.sqrt(np.mean(clean**2)) / 10 ** (snr / 20), clean.shape)
    groups = {"snr_db": snr, "purity": purity, "variation": variation}
    return np.maximum(clean + noise, 0), spectra, groups


def angles(truth: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    return match(truth, atoms / np.maximum(np.linalg.norm(atoms, axis=0), 1e-30))[2]


def planted(problems: int) -> None:
    rows = []
    for seed in range(problems):
        data, truth, groups = planted_problem(seed)
        rank = truth.shape[1]
        found = {
            "hals": factorize(data, rank).dictionary,
            "spa": data[:, purest_samples(data, rank)],
        }
        for weight in WEIGHTS:
            found[f"{weight:g}"] = factorize(data, rank, "min_volume", volume=weight).dictionary
        rows.append(groups | {name: angles(truth, atoms).mean() for name, atoms in found.items()})
    table = pd.DataFrame(rows).set_index(list(groups))
    print(table.agg(["mean", "median", "max"]).round(2))
    for group in groups:
        print(table.groupby(group).mean().round(2))


def samson(mirror: str | None, volume: float | None) -> None:
    manifest = read_manifest(MANIFEST)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("samson.mat", "samson_truth.mat")]
        for path in paths:
            fetch(manifest[f"matrices/{path.name}"], path, mirror)
        data, truth = loadmat(paths[0])["V"], loadmat(paths[1])["M"]
    print("spa", angles(truth, data[:, purest_samples(data, 3)]).mean().round(2))
    factorize(data[:, :100], 3, "min_volume")  # loads the kernels
    for solver, options in (("hals", {}), ("min_volume", {"volume": volume} if volume else {})):
        for seed in range(5):
            started = time.process_time()
            each = angles(truth, factorize(data, 3, solver, seed, **options).dictionary)
            seconds = time.process_time() - started
            print(f"{solver}, seed {seed}: {each.mean():.2f} {each.round(2)} in {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", choices=("planted", "samson"))
    parser.add_argument("--problems", type=int, default=24)
    parser.add_argument("--mirror", help="a folder or address with the data")
    parser.add_argument("--volume", type=float, help="another weight, for Samson")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.data == "planted":
        planted(arguments.problems)
    else:
        samson(arguments.mirror, arguments.volume)


if __name__ == "__main__":
    main()
