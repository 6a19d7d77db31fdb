"""The recovery problem of the piano paper's Figure 1: points scattered around known atoms."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from sparsenmf.core.factorization import factorize
from sparsenmf.files import save_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output

_LEAN = 0.35  # how far each true atom leans from its own axis towards the others
_UPDATES = 10  # multiplicative updates in one iteration of either solver


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=0)
    return vectors / np.where(lengths > 0, lengths, 1)


def _degrees(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The angle between each column of ``first`` and each column of ``second``."""
    return np.degrees(np.arccos(np.clip(_unit(first).T @ _unit(second), -1, 1)))


def draw_cone(
    dimensions: int, points: int, scatter_deg: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the unit atoms (one a dimension) that they scatter around, as columns.

    ``scatter_deg`` is the root mean square angle between a point and its atom.
    """
    generator = np.random.default_rng(seed)
    lean = generator.uniform(0.7 * _LEAN, 1.3 * _LEAN, (dimensions, dimensions))
    atoms = _unit(np.where(np.eye(dimensions, dtype=bool), 1, lean))
    centres = atoms[:, np.arange(points) % dimensions]
    noise = generator.standard_normal(centres.shape)
    noise -= centres * np.sum(noise * centres, axis=0)
    noise *= np.tan(np.radians(scatter_deg)) / np.sqrt(dimensions - 1)
    return _unit(np.maximum(centres + noise, 0)) * generator.uniform(0.3, 1, points), atoms


def match_atoms(learnt: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The learnt atoms at unit length, in the order that puts them nearest to the true ones."""
    _, order = linear_sum_assignment(_degrees(true, learnt))
    return _unit(learnt[:, order].astype(np.float64))


def recovery_angles(matched: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """Mean angle to the true atoms, and mean angle by which they lie further from the axis."""
    axis = true.mean(axis=1, keepdims=True)
    outward = _degrees(matched, axis) - _degrees(true, axis)
    return float(np.diag(_degrees(matched, true)).mean()), float(outward.mean())


def recover(
    table: Output,
    example: Output,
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
                factorize(data, dimensions, name, seed, tolerance=0, **options).dictionary, true
            )
            for name, options in solvers.items()
        }
        rows += [(name, seed, *recovery_angles(atoms, true)) for name, atoms in learnt.items()]
        if seed == 0:
            save_arrays(example, points=data, true=true, **learnt)
    write_tsv(pd.DataFrame(rows, columns=["solver", "seed", "angle_deg", "edge_deg"]), table)
