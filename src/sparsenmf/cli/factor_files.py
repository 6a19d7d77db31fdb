"""Write what ``sparsenmf factorize`` found."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from matplotlib.figure import Figure

from sparsenmf.core.picture import draw_factors, save_figure
from sparsenmf.core.rank import RankSelection
from sparsenmf.core.result import Factorization
from sparsenmf.data.orientation import Samples
from sparsenmf.files import write_tsv
from sparsenmf.solvers.loops.costs import total_cost

FACTOR_FILES = ("factors.npz", "dictionary.tsv", "activations.tsv", "costs.tsv", "factors.png")
RANK_FILES = ("rank.tsv", "rank.png")


def stale_files(out: Path, source: Path) -> list[str]:
    """What an earlier run left in ``out`` that this one may not write again. Never the input."""
    if not (out / FACTOR_FILES[0]).exists():
        return []
    found = [out / name for name in RANK_FILES]
    return [path.name for path in found if path.is_file() and not path.samefile(source)]


def write_factors(out: Path, result: Factorization, data: Samples, source: str) -> None:
    arrays, dictionary, activations, costs, picture = (out / name for name in FACTOR_FILES)
    result = replace(
        result, feature_names=data.feature_names or None, sample_names=data.sample_names or None
    )
    figure = draw_factors(
        result, source=source, image_shape=data.image_shape, order=data.pixel_order
    )
    result.save(arrays)
    write_tsv(_atom_table(result.dictionary, "feature", data.feature_names), dictionary)
    # A row a sample: spreadsheets hold a million rows but only 16,384 columns.
    write_tsv(_atom_table(result.activations.T, "sample", data.sample_names), activations)
    iterations = np.arange(1, len(result.costs) + 1)
    write_tsv(pd.DataFrame({"iteration": iterations, "cost": result.costs}), costs)
    save_figure(figure, picture)


def _atom_table(factor: np.ndarray, heading: str, names: list[str] | None) -> pd.DataFrame:
    table = pd.DataFrame(factor, columns=[f"atom_{k + 1}" for k in range(factor.shape[1])])
    table.insert(0, heading, names or np.arange(1, len(factor) + 1))
    return table


def write_rank(out: Path, selection: RankSelection) -> None:
    table, picture = (out / name for name in RANK_FILES)
    evidence = {
        "rank": selection.ranks,
        "error": selection.errors,
        "standard_error": selection.standard_errors,
        "chosen": selection.ranks == selection.rank,
    }
    write_tsv(pd.DataFrame(evidence), table)
    figure = Figure(layout="constrained")
    selection.plot(figure.add_subplot())
    save_figure(figure, picture)


def summary(result: Factorization, data: Any) -> str:
    if scipy.sparse.issparse(data):
        # |Y - AX|^2 = |Y|^2 - 2 <A, YX'> + <A'A, XX'>, which visits no zero of Y.
        atoms, activations = result.dictionary.astype(float), result.activations.astype(float)
        energy = np.square(data.data, dtype=float).sum()
        model_energy = np.vdot(atoms.T @ atoms, activations @ activations.T)
        residual = max(energy - 2 * np.vdot(atoms, data @ activations.T) + model_energy, 0)
    else:
        residual = 2 * total_cost("euclidean", data, result.dictionary, result.activations)
        energy = np.einsum("ij,ij->", data, data, dtype=np.float64, casting="same_kind")
    share = math.sqrt(residual / (energy or 1))
    return (
        f"Fitted rank {result.dictionary.shape[1]} with {result.solver} in {len(result.costs)} "
        f"iterations. The residual's norm is {100 * share:.3g}% of the data's."
    )
