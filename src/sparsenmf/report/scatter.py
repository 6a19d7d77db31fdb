"""Measured against published, cell by cell."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sparsenmf.report.agreement import compared, summarise
from sparsenmf.report.looks import look
from sparsenmf.report.names import in_table_order
from sparsenmf.report.paper import Paper
from sparsenmf.report.style import (
    GREY,
    error_bars,
    log_axis,
    new_figure,
    solver_legend,
)


def against_published(paper: Paper, table: pd.DataFrame, logarithmic: bool = False) -> Figure:
    cells, score, name = compared(table), paper.score, paper.score_name
    figure = new_figure(f"{paper.name.capitalize()}: measured against published", 3.7, 4.9)
    axes = figure.subplots()
    axes.set(xlabel=f"Published {name} (%)", ylabel=f"Measured {name} (%)", box_aspect=1)
    if cells.empty:
        axes.set(title="No cell of this run is in the paper's table", xticks=[], yticks=[])
        return figure
    solvers = in_table_order(cells["solver"])
    for solver in solvers:
        rows = cells[cells["solver"] == solver]
        bars = error_bars(rows[score], rows["low_pct"], rows["high_pct"])
        axes.errorbar(rows["published_pct"], rows[score], bars, ls="", lw=0.5, **look(solver))
    values = cells[[score, "published_pct", "high_pct"]].to_numpy()
    limits = (0.94 * max(np.nanmin(values), 0.1), 1.04 * np.nanmax(values))
    axes.plot(limits, limits, color=GREY, lw=0.7, ls="--", zorder=0)
    axes.set(xlim=limits, ylim=limits)
    if logarithmic:
        log_axis(axes, "x")
        log_axis(axes, "y")
    axes.grid()
    summary = summarise(paper, table)
    axes.set_title(
        f"{summary['cells']} cells, mean gap {summary['mean_absolute_difference']:.1f} points",
        loc="left",
    )
    solver_legend(figure, solvers, "outside right center", ls="")
    return figure
