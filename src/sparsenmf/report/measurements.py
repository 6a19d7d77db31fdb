"""Read a run's long-form measurements and reduce them to one estimate a cell."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from sparsenmf.piano.scoring import f_measure
from sparsenmf.report.estimates import Cells, Estimate, estimate_mean, leave_one_out_totals
from sparsenmf.report.papers import KEYS, SCORES

_TEXT_COLUMNS = dict.fromkeys(["solver", "piece", "variant", "method"], str)


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a table that the workflow wrote. A solver named ``null`` or ``007`` keeps its name."""
    return pd.read_csv(path, sep="\t", dtype=_TEXT_COLUMNS, keep_default_na=False, na_values=[""])


def read_optional(path: Path | None) -> pd.DataFrame | None:
    return None if path is None else read_table(path)


def read_tables(paths: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """Tables by the stems of their files."""
    return {path.stem: read_table(path) for path in paths if path.suffix == ".tsv"}


def mean_cells(frame: pd.DataFrame, keys: list[str], unit: str, value: str) -> Cells:
    """The mean of ``value`` in each cell. A cell that lacks a unit cannot be paired: left out."""
    wide = frame.pivot(index=unit, columns=keys, values=value).dropna(axis="columns")
    return Cells(
        {
            key if isinstance(key, tuple) else (key,): estimate_mean(samples.to_numpy())
            for key, samples in wide.items()
        }
    )


def digit_errors(runs: pd.DataFrame) -> Cells:
    return mean_cells(runs, KEYS["digits"], "run", "error_pct")


def digit_times(timings: pd.DataFrame) -> Cells:
    return mean_cells(timings, KEYS["digits"], "repeat", "seconds")


def count_arrays(counts: pd.DataFrame, labels: str = "own") -> dict[tuple, np.ndarray]:
    """Each cell's counts as seeds x pieces x thresholds x (tp, fp, fn), thresholds rising."""
    axes = ["seed", "piece", "gamma_db"]
    rows = counts[counts["labels"] == labels].sort_values(axes)
    return {
        key: cell[["tp", "fp", "fn"]].to_numpy().reshape(*cell[axes].nunique(), 3)
        for key, cell in rows.groupby(KEYS["piano"])
    }


def pooled_f(counts: np.ndarray) -> Estimate:
    """Pooled F at the best threshold, averaged over seeds; the units are pieces.

    The threshold is chosen anew whenever a piece is left out, so the interval covers that choice.
    """
    return np.mean([f_measure(leave_one_out_totals(seed)).max(axis=-1) for seed in counts], axis=0)


def piano_scores(counts: pd.DataFrame) -> Cells:
    pieces = counts["piece"].nunique()
    arrays = count_arrays(counts)
    return Cells({key: pooled_f(cell) for key, cell in arrays.items() if cell.shape[1] == pieces})


def iteration_times(timings: pd.DataFrame) -> Cells:
    """Each solver's seconds an iteration. The first is left out, because it holds the warm-up."""
    ordered = timings.sort_values("iteration")
    steps = ordered.assign(seconds=ordered.groupby(["solver", "repeat"])["seconds"].diff())
    means = steps.groupby(["solver", "repeat"], as_index=False)["seconds"].mean()
    return mean_cells(means, ["solver"], "repeat", "seconds")


def published_scores(paper: str, table: pd.DataFrame | None) -> Cells:
    """A paper's Table 1, or no cells where no published figure may be shown."""
    if table is None:
        return Cells()
    return Cells.of_points(table.set_index(KEYS[paper])[SCORES[paper]].to_dict())
