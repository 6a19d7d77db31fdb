"""Every group of rows by name, and running a choice of them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import command_rows, digit_rows, piano_rows, scale
from benchmarks.inputs import Inputs
from benchmarks.publish import table_lines
from benchmarks.timing import Row

_GROUPS: dict[str, Callable[[Inputs], Iterator[Row]]] = {
    "kl": partial(piano_rows.beta_divergence, "kl", 1),
    "itakura_saito": partial(piano_rows.beta_divergence, "itakura_saito", 0),
    "refit": piano_rows.refit,
    "hellinger": piano_rows.hellinger,
    "multiplicative": digit_rows.multiplicative,
    "scwa": digit_rows.scwa,
    "lin_pg": digit_rows.lin_pg,
    "opl": partial(digit_rows.against_numpy, "opl", 2),
    "gpsr_bb": partial(digit_rows.against_numpy, "gpsr_bb", 2),
    "psop": partial(digit_rows.against_numpy, "psop", 5),
    "hsc": partial(piano_rows.greedy, "hsc"),
    "nmf_l0": partial(piano_rows.greedy, "nmf_l0"),
    "projection": digit_rows.projection,
    "hit": piano_rows.hit,
    "hit_monotone": piano_rows.hit_monotone,
    "erbt": piano_rows.erbt,
    "threads": piano_rows.threads,
    "reproduction": command_rows.reproduction,
    "dry_run": command_rows.dry_run,
    "start_up": command_rows.start_up,
}
NAMES = [*_GROUPS, "scale"]


def measure(inputs: Inputs, names: Iterable[str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The rows of these groups, printed as they come, and the scale curves if asked for."""
    tables, curves = [], None
    for name in sorted(set(names), key=NAMES.index):
        if name == "scale":
            curves = scale.measure_curves(inputs)
            rows = scale.curve_rows(curves, inputs.long_audio_seconds)
        else:
            rows = _GROUPS[name](inputs)
        tables.append(pd.DataFrame(rows).assign(group=name))
        print(*table_lines(tables[-1]), sep="\n", flush=True)
    return pd.concat(tables, ignore_index=True), curves


def with_stored(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """These rows, and the stored rows of the other groups."""
    if not path.is_file():
        return rows
    stored = pd.read_csv(path, sep="\t").fillna({"against": ""})
    kept = stored.loc[stored.group.isin(set(NAMES) - set(rows.group)), rows.columns]
    both = pd.concat([kept, rows], ignore_index=True)
    return both.sort_values("group", key=lambda groups: groups.map(NAMES.index), kind="stable")
