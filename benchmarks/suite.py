"""Every group of rows by name, and running a choice of them."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import (
    command_rows,
    digit_rows,
    fit_rows,
    piano_rows,
    scale,
    sparse_rows,
    time_to_cost,
)
from benchmarks.inputs import Inputs
from benchmarks.publish import table_lines
from benchmarks.timing import Row

CONTESTS = ("hals", "beta_1", "beta_half", "beta_0")  # their configs are in contests/
# The tables of docs/speed.md, and the groups of rows in each.
_TABLES: dict[str, dict[str, Callable[[Inputs], Iterator[Row]]]] = {
    "costs": {name: partial(time_to_cost.measure, name) for name in CONTESTS},
    "defaults": {
        "defaults": fit_rows.whole_fits,
        "transform": fit_rows.transform,
        "start_up": command_rows.start_up,
    },
    "sparse": {"large": sparse_rows.large},
    "iterations": {
        "sparse_kl": fit_rows.sparse_kl,
        "kl": partial(piano_rows.beta_divergence, "kl", 1),
        "itakura_saito": partial(piano_rows.beta_divergence, "itakura_saito", 0),
        "refit": piano_rows.refit,
        "hellinger": piano_rows.hellinger,
        "multiplicative": digit_rows.multiplicative,
        "scwa": digit_rows.scwa,
        "lin_pg": digit_rows.lin_pg,
        "opl": partial(digit_rows.against_numpy, "opl"),
        "gpsr_bb": partial(digit_rows.against_numpy, "gpsr_bb"),
        "psop": partial(digit_rows.against_numpy, "psop"),
        "hsc": partial(piano_rows.greedy, "hsc"),
        "nmf_l0": partial(piano_rows.greedy, "nmf_l0"),
        "projection": digit_rows.projection,
        "hit": piano_rows.hit,
        "hit_monotone": piano_rows.hit_monotone,
    },
    "other": {
        "erbt": piano_rows.erbt,
        "threads": piano_rows.threads,
        "commands": command_rows.commands,
    },
}
_GROUPS = {
    name: (table, rows) for table, groups in _TABLES.items() for name, rows in groups.items()
}
NAMES = [*_GROUPS, "scale"]


def measure(inputs: Inputs, names: Iterable[str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The rows of these groups, printed as they come, and the scale curves if asked for."""
    frames, curves = [], None
    for name in sorted(set(names), key=NAMES.index):
        if name == "scale":
            curves = scale.measure_curves(inputs)
            table, rows = name, scale.curve_rows(curves, inputs.long_audio_seconds)
        else:
            table, rows = _GROUPS[name][0], _GROUPS[name][1](inputs)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
            frames.append(pd.DataFrame(rows).assign(group=name, table=table))
        print(*table_lines(frames[-1]), sep="\n", flush=True)
    return pd.concat(frames, ignore_index=True), curves


def with_stored(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """These rows, and the stored rows of the other groups."""
    if not path.is_file():
        return rows
    stored = pd.read_csv(path, sep="\t").fillna({"measure": "", "against": "", "note": ""})
    kept = stored.loc[stored.group.isin(set(NAMES) - set(rows.group)), rows.columns]
    both = pd.concat([kept, rows], ignore_index=True)
    return both.sort_values("group", key=lambda groups: groups.map(NAMES.index), kind="stable")
