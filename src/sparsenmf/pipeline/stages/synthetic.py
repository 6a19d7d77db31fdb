"""Recover known atoms with plain NMF and with 1-sparse NMF."""

from math import ceil
from pathlib import Path
from typing import Any

import pandas as pd

from sparsenmf.core.factorization import factorize
from sparsenmf.files import save_arrays, write_tsv
from sparsenmf.synthetic import draw_cone, match_atoms, recovery_angles

_UPDATES = 10  # multiplicative updates in one iteration of either solver


def recover(
    table: Path,
    example: Path,
    seeds: int,
    dimensions: int,
    points: int,
    scatter_deg: float,
    iterations: int,
) -> None:
    rounds = ceil(iterations / _UPDATES)
    solvers: dict[str, dict[str, Any]] = {
        "multiplicative": {"inner": _UPDATES, "outer": rounds},
        "nmf_l0": {"updates": _UPDATES, "iterations": rounds, "max_atoms": 1},
    }
    rows = []
    for seed in range(seeds):
        data, true = draw_cone(dimensions, points, scatter_deg, seed)
        learnt = {
            name: match_atoms(
                factorize(data, dimensions, solver=name, seed=seed, **options).dictionary, true
            )
            for name, options in solvers.items()
        }
        rows += [(name, seed, *recovery_angles(atoms, true)) for name, atoms in learnt.items()]
        if seed == 0:
            save_arrays(example, points=data, true=true, **learnt)
    write_tsv(pd.DataFrame(rows, columns=["solver", "seed", "angle_deg", "edge_deg"]), table)
