"""Read long-form tables, and reduce them to one estimate a cell."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from sparsenmf.report.estimates import Cells, estimate_mean, interval, unit_count

_TEXT_COLUMNS = dict.fromkeys(
    ["solver", "piece", "variant", "method", "candidate", "rival", "dataset", "number"], str
)


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a table that the workflow wrote. A solver named ``null`` or ``007`` keeps its name."""
    return pd.read_csv(path, sep="\t", dtype=_TEXT_COLUMNS, keep_default_na=False, na_values=[""])


def read_tables(paths: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """Tables by the stems of their files."""
    return {path.stem: read_table(path) for path in paths if path.suffix == ".tsv"}


def significant(table: pd.DataFrame, digits: int = 8) -> pd.DataFrame:
    """For numbers of any size, which no one count of decimals suits."""
    floats = table.select_dtypes(float).map(lambda value: float(f"{value:.{digits}g}"))
    return table.assign(**floats)


def mean_cells(frame: pd.DataFrame, keys: list[str], unit: str, value: str) -> Cells:
    """The mean of ``value`` in each cell. A cell that lacks a unit cannot be paired: left out."""
    wide = frame.pivot(index=unit, columns=keys, values=value).dropna(axis="columns")
    return Cells(
        {
            key if isinstance(key, tuple) else (key,): estimate_mean(samples.to_numpy())
            for key, samples in wide.items()
        }
    )


def summarise(cells: Cells, keys: list[str], units: str, names: list[str]) -> pd.DataFrame:
    """One row a cell: its key, the count of units, and the value, low and high under ``names``."""
    rows = [(*key, unit_count(cell), cell[0], *interval(cell)) for key, cell in cells.items()]
    table = pd.DataFrame(rows, columns=[*keys, units, *names])
    percentages = [name for name in names if name.endswith("_pct")]
    table[percentages] = table[percentages].clip(0, 100)  # few units can give a wider interval
    return table
