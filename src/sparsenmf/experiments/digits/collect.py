"""Gather the digit jobs' results into long-form measurements. ``cells`` labels the inputs."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.files import load_arrays, save_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output

Cell = dict[str, Any]


def collect_runs(errors: list[Path], table: Output, cells: list[Cell]) -> None:
    frames = []
    for path, cell in zip(errors, cells, strict=True):
        stored = load_arrays(path, "error_pct", "seconds", "cost")
        columns = {name: stored[name] for name in ("error_pct", "seconds", "cost")}
        frames.append(_rows(cell, "run", columns).head(cell["runs"]))
    write_tsv(pd.concat(frames), table)


def _rows(cell: Cell, counter: str, columns: dict[str, np.ndarray], first: int = 0) -> pd.DataFrame:
    keys = ("variant", "solver", "constraint", "inner", "outer", "per_digit")
    count = len(next(iter(columns.values())))
    labels = {key: cell[key] for key in keys if key in cell}
    return pd.DataFrame({**labels, counter: first + np.arange(count), **columns})


def collect_timings(timings: list[Path], table: Output, cells: list[list[Cell]]) -> None:
    frames = [
        _rows(cell, "repeat", {"seconds": seconds})
        for path, group in zip(timings, cells, strict=True)
        for cell, seconds in zip(group, load_arrays(path, "seconds")["seconds"], strict=True)
    ]
    write_tsv(pd.concat(frames), table)


def collect_traces(
    timings: list[Path], errors: list[Path], table: Output, cells: list[list[Cell]]
) -> None:
    frames = []
    for timing, error, group in zip(timings, errors, cells, strict=True):
        stored = load_arrays(timing, "trace_lengths", "trace_seconds", "trace_cost")
        columns = {"seconds": stored["trace_seconds"], "cost": stored["trace_cost"]}
        columns |= load_arrays(error, "error_pct")
        ends = np.cumsum(stored["trace_lengths"])
        for cell, start, stop in zip(group, [0, *ends], ends, strict=False):
            part = {name: values[start:stop] for name, values in columns.items()}
            frames.append(_rows(cell, "iteration", part, first=1).drop(columns=["inner", "outer"]))
    write_tsv(pd.concat(frames), table)


def collect_bases(images: Path, factors: list[Path], bases: Output, cells: list[Cell]) -> None:
    shape = load_arrays(images, "images")["images"].shape[1:]
    arrays = {}
    for path, cell in zip(factors, cells, strict=True):
        first_run = load_arrays(path, "dictionary")["dictionary"][0]
        arrays[f"{cell['solver']}.{cell['constraint']}"] = first_run.T.reshape(-1, *shape)
    save_arrays(bases, **arrays)
