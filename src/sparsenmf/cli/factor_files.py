"""Write what ``sparsenmf factorize`` found."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sparsenmf.core.picture import draw_factors, save_figure
from sparsenmf.core.problem import Problem
from sparsenmf.core.rank import RankSelection
from sparsenmf.core.result import Factorization
from sparsenmf.data.orientation import Samples
from sparsenmf.files import write_tsv

FACTOR_FILES = ("factors.npz", "dictionary.tsv", "activations.tsv", "costs.tsv", "factors.png")
RANK_FILES = ("rank.tsv", "rank.png")
STABILITY_FILE = "stability.tsv"


def file_names(chose_rank: bool, restarted: bool) -> tuple[str, ...]:
    return FACTOR_FILES + RANK_FILES * chose_rank + (STABILITY_FILE,) * restarted


def stale_files(out: Path, inputs: list[Path]) -> list[str]:
    """What an earlier run left in ``out`` that this one may not write again. Never an input."""
    if not (out / FACTOR_FILES[0]).exists():
        return []
    found = [out / name for name in (*RANK_FILES, STABILITY_FILE) if (out / name).is_file()]
    return [path.name for path in found if not any(map(path.samefile, filter(Path.exists, inputs)))]


def write_factors(
    out: Path, result: Factorization, data: Samples, source: str, atom_names: list[str] | None
) -> None:
    arrays, dictionary, activations, costs, picture = (out / name for name in FACTOR_FILES)
    shown = result.dictionary, result.costs, result.feature_names, result.solver, result.options
    figure = draw_factors(
        *shown, source=source, image_shape=data.image_shape, order=data.pixel_order
    )
    atoms = atom_names or [f"atom_{k + 1}" for k in range(len(result.activations))]
    result.save(arrays)
    write_tsv(_atom_table(result.dictionary, atoms, "feature", result.feature_names), dictionary)
    # A row a sample: spreadsheets hold a million rows but only 16,384 columns.
    write_tsv(_atom_table(result.activations.T, atoms, "sample", result.sample_names), activations)
    iterations = np.arange(1, len(result.costs) + 1)
    write_tsv(pd.DataFrame({"iteration": iterations, "cost": result.costs}), costs)
    if result.stability is not None:
        write_tsv(
            pd.DataFrame({"atom": atoms, "stability": result.stability}), out / STABILITY_FILE
        )
    save_figure(figure, picture)


def _atom_table(
    factor: np.ndarray, atoms: list[str], heading: str, names: list[str] | None
) -> pd.DataFrame:
    table = pd.DataFrame(factor, columns=atoms)
    table.insert(0, heading, names or np.arange(1, len(factor) + 1), allow_duplicates=True)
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


def summary(result: Factorization, problem: Problem, is_applied: bool) -> str:
    rank, share = (
        len(result.activations),
        problem.residual_share(result.dictionary, result.activations),
    )
    lines = [f"Fitted rank {rank} with {result.solver} in {len(result.costs)} iterations."]
    if is_applied:
        lines = [f"Applied {rank} fixed atoms with {result.solver}."]
    lines[0] += f" The residual's norm is {100 * share:.3g}% of the data's."
    if left_out := math.prod(problem.data.shape) - problem.known_cells():
        lines.append(f"{left_out:,} cells were missing or had no weight.")
    if result.stability is not None and result.restart_costs is not None:
        lines.append(
            f"Kept the best of {len(result.restart_costs)} starts. The atoms' stability runs from "
            f"{result.stability.min():.2f} to {result.stability.max():.2f}; at 1 every fit agrees."
        )
    return "\n".join(lines)
