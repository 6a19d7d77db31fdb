"""The jobs that write each paper's result tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sparsenmf.files import atomic_path, write_tsv
from sparsenmf.report import layouts, tables
from sparsenmf.report.measurements import read_tables


def write_paper_tables(
    paper: str,
    edition: str,
    measured: Sequence[Path],
    files: Sequence[Path],
    published: Sequence[Path] = (),
) -> None:
    """Write each of ``files``; its name says what it holds."""
    frames, figures = read_tables(measured), read_tables(published).get(paper)
    made: dict[str, pd.DataFrame] = {}
    if paper == "piano":
        made["piano"] = tables.piano_table(frames["piano_counts"], figures, edition)
    else:
        runs = frames["digits_runs"]
        made["digits"] = tables.digits_table(runs, figures, edition)
        if "digits_controls" in frames:
            made["digits_controls"] = tables.controls_table(
                frames["digits_controls"], runs, edition
            )
        if "digits_timings" in frames:
            made["digits_times"] = tables.times_table(frames["digits_timings"], edition)
    layout = layouts.layout(paper, made[paper])
    texts = {".md": layouts.as_markdown(layout), ".tex": layouts.as_latex(layout)}
    for path in files:
        if path.suffix == ".tsv":
            write_tsv(made[path.stem], path)
        else:
            with atomic_path(path) as partial:
                partial.write_text(texts[path.suffix], encoding="utf-8")
