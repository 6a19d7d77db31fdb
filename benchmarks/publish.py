"""Store the figures, and draw the tables and the plot of docs/speed.md from them."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info

from benchmarks.limit import blas_rate
from benchmarks.peers import OPTIONAL
from benchmarks.timing import duration
from sparsenmf.files import atomic_path, write_tsv
from sparsenmf.pipeline.provenance import processor

SAME_COST = 0.01
_PACKAGES = ("numpy", "numba", "scikit-learn", "torch", *OPTIONAL)
_GENERATED = re.compile(r"(<!-- table: (\w+) -->\n).*?(?=<!-- end of table -->)", re.DOTALL)
_HEADER = [
    "| work | sparsenmf | compared with | result | range and notes |",
    "|---|--:|---|---|---|",
]


def table_lines(rows: pd.DataFrame) -> list[str]:
    """A ratio of unequal work counts for nothing, so it is not shown."""
    lines = []
    for row in rows.itertuples():
        result = f"{row.figure:.3g} {row.measure}" if row.measure else ""
        if row.cost_gap > SAME_COST:
            result = "**costs differ**"
        elif row.measure and not (row.figure > 0 and row.seconds > 0):
            result = "no ratio"  # no peer, no arrival, or a difference of times drowned in noise
        elif row.measure == "times as fast" and row.figure < 1:
            result = f"**{1 / row.figure:.3g} times as slow**"
        cells = [row.work, duration(row.seconds), row.against, result, row.note]
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def machine(repeats: int) -> pd.DataFrame:
    installed = {
        package.name.lower().replace("_", "-"): package.version
        for package in metadata.distributions()
    }
    blas = {
        f"{p['internal_api']} {p['version']}" for p in threadpool_info() if p["user_api"] == "blas"
    }
    facts = {
        "processor": processor(),
        "cores": os.cpu_count(),
        "float32 GFLOPS on one thread": round(blas_rate() / 1e9),
        "repeats": repeats,
        "BLAS": " and ".join(sorted(blas)),
        "Python": platform.python_version(),
        **{name: installed[name] for name in _PACKAGES if name in installed},
    }
    return pd.DataFrame(facts.items(), columns=["fact", "value"])


def publish(
    rows: pd.DataFrame, curves: pd.DataFrame | None, facts: pd.DataFrame, folder: Path, page: Path
) -> None:
    """``rows`` is the whole table. Without new curves, the stored ones are drawn."""
    write_tsv(rows.round(6), folder / "speed.tsv")
    write_tsv(facts, folder / "machine.tsv")
    if curves is not None:
        write_tsv(curves.round(3), folder / "scale.tsv")
    if (folder / "scale.tsv").is_file():
        with atomic_path(folder / "speed.png") as partial:
            _plot(pd.read_csv(folder / "scale.tsv", sep="\t")).savefig(partial, dpi=110)
    notes = "; ".join(f"{fact}: {value}" for fact, value in facts.itertuples(index=False))
    gap = (
        f"The largest gap between costs that should be equal was {100 * rows.cost_gap.max():.2g}%."
    )
    blocks = {table: [*_HEADER, *table_lines(part)] for table, part in rows.groupby("table")}
    blocks["machine"] = [f"Measured on {notes}. {gap}"]

    def filled(match: re.Match) -> str:
        return match[1] + "".join(f"{line}\n" for line in blocks.get(match[2], []))

    text = _GENERATED.sub(filled, page.read_text(encoding="utf-8"))
    with atomic_path(page) as partial:
        partial.write_text(text, encoding="utf-8")


def _plot(curves: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    time, memory = figure.subplots(1, 2)
    for work, curve in curves.groupby("work", sort=False):
        time.plot(curve.multiple, curve.growth, "o-", label=work)
        memory.plot(curve.multiple, curve.memory_ratio, "o-")
    span = curves.multiple.unique()
    time.plot(span, span, "k--", linewidth=1, label="in proportion")
    time.set(title="Time", ylabel="times that of the smallest size")
    time.legend(frameon=False, ncols=2)
    memory.set(title="Peak memory", ylabel="times the data and factors", ylim=(0.9, None))
    for axes in (time, memory):
        axes.set(xlabel="multiple of the frames, images or minutes", xticks=span)
    return figure
