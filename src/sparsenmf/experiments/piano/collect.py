"""Gather the piano jobs' results into long-form measurements. ``cells`` labels the inputs."""

from pathlib import Path
from typing import Any

import pandas as pd

from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output

_KEYS = ("corpus", "variant", "solver", "scope", "atoms", "seed")


def collect_counts(counts: list[Path], table: Output, cells: list[dict[str, Any]]) -> None:
    """A cell that lists ``pieces`` gives only those pieces' rows."""
    frames = []
    for path, cell in zip(counts, cells, strict=True):
        stored = load_arrays(path, "counts", "labels", "pieces", "gammas_db")
        levels: dict[str, Any] = {key: [cell[key]] for key in _KEYS if key in cell}
        levels |= {
            "labels": stored["labels"],
            "piece": stored["pieces"],
            "gamma_db": stored["gammas_db"],
        }
        index = pd.MultiIndex.from_product(levels.values(), names=list(levels))
        frame = pd.DataFrame(
            stored["counts"].reshape(-1, 3), index, ["tp", "fp", "fn"]
        ).reset_index()
        frames.append(frame[frame["piece"].isin(cell.get("pieces", stored["pieces"]))])
    write_tsv(pd.concat(frames), table)


def collect_timings(timings: list[Path], table: Output, cells: list[dict[str, Any]]) -> None:
    frames = [
        pd.DataFrame({**cell, **load_arrays(path)})
        for path, cell in zip(timings, cells, strict=True)
    ]
    write_tsv(pd.concat(frames), table)
