"""A sweep's picture: a curve for each solver, or for two lists a phase diagram for each."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sparsenmf.experiments.compare.catalog import plain
from sparsenmf.experiments.compare.contest import Contest, Problem
from sparsenmf.experiments.compare.figures import (
    add_legend,
    line_of,
    mark_budget,
    panels,
    say_empty,
    with_marks,
)
from sparsenmf.experiments.compare.metrics import Metric
from sparsenmf.experiments.compare.pace import CLOCK_METRICS, MARKS
from sparsenmf.experiments.compare.tables import deciding
from sparsenmf.report.looks import colour
from sparsenmf.report.names import counted, label
from sparsenmf.report.style import PALE_BANDS

_LOG_SPAN = 20  # values that span this factor get a logarithmic axis
_MOST_ANNOTATED = 6  # columns of a phase diagram


def sweep(contest: Contest, name: str, board: pd.DataFrame) -> Figure:
    """Each point is shown at its lowest rank."""
    abouts = {point: contest.datasets[point] for point in contest.plan["sections"][name]}
    problems = [Problem(point, about["ranks"][0]) for point, about in abouts.items()]
    points = pd.DataFrame([about["point"] for about in abouts.values()], list(abouts))
    board = board[
        [problem in problems for problem in map(Problem, board["dataset"], board["rank"])]
    ]
    found = set(board["metric"])
    metrics = [metric for metric in deciding(contest, problems[0].dataset) if metric.name in found]
    if not metrics:
        figure, (axes,) = panels(name, 1, 1, 0.5)
        say_empty(axes)
        return figure
    seeds = f"{counted(contest.plan['seeds'], 'seed')}, each with its own matrix"
    if points.shape[1] == 2:
        return _phases(f"{name}: mean of {seeds}", points, metrics[0], board)
    metrics[1:] = [metric for metric in metrics[1:] if metric not in CLOCK_METRICS]
    title = f"{name}: means and 95% intervals over {seeds}"
    return _curves(contest, title, points.iloc[:, 0], metrics, board)


def _curves(
    contest: Contest, title: str, values: pd.Series, metrics: list[Metric], board: pd.DataFrame
) -> Figure:
    figure, grid = panels(
        with_marks(title, board["budget"]), len(metrics), 2 if len(metrics) == 4 else 3, 2.4
    )
    figure.set_gid(PALE_BANDS)
    is_number = pd.api.types.is_numeric_dtype(values)
    values = values.sort_values() if is_number else values
    across = values.to_numpy() if is_number else np.arange(len(values))
    for axes, metric in zip(grid, metrics, strict=True):
        for solver, own in board[board["metric"] == metric.name].groupby("solver", sort=False):
            own = own.set_index("dataset").reindex(values.index)
            line = line_of(contest, solver)
            line["markevery"] = 1
            axes.plot(across, own["mean"], **line)
            for x, mean, kept in zip(across.tolist(), own["mean"], own["budget"], strict=True):
                mark_budget(axes, x, mean, kept, solver)
            axes.fill_between(
                across, own["low"], own["high"], color=colour(solver), alpha=0.15, lw=0
            )
        if is_number and 0 < _LOG_SPAN * across[0] <= across[-1] and values.name != "snr_db":
            axes.set_xscale("log")
            axes.minorticks_off()
        step = 1 + len(values) // 8
        axes.set_xticks(across[::step], list(map(plain, values))[::step])
        better = "lower" if metric.lower_is_better else "higher"
        axes.set(xlabel=values.name, title=f"{metric.label}:\n{better} is better")
        axes.grid(axis="y")
    add_legend(figure, list(dict.fromkeys(board["solver"])))
    return figure


def _phases(title: str, points: pd.DataFrame, metric: Metric, board: pd.DataFrame) -> Figure:
    """The first list runs across, and the second up. All solvers share one scale."""
    board = board[board["metric"] == metric.name]
    columns = 2 if board["solver"].nunique() == 4 else 3
    solvers, sides = board.groupby("solver", sort=False), [points[n].unique() for n in points]
    figure, grid = panels(
        with_marks(f"{title}. Darker is better.", board["budget"]), len(solvers), columns, 2.2
    )
    figure.set_gid(PALE_BANDS)
    low, high = board["mean"].min(), board["mean"].max()
    shades = "Blues_r" if metric.lower_is_better else "Blues"
    for axes, (solver, own) in zip(grid, solvers, strict=True):
        own = own.set_index("dataset").reindex(points.index)
        means, kept = (own[n].to_numpy().reshape(*map(len, sides)).T for n in ("mean", "budget"))
        image = axes.imshow(means, shades, vmin=low, vmax=high, origin="lower", aspect="auto")
        for axis, name, values in zip((axes.xaxis, axes.yaxis), points, sides, strict=True):
            step = 1 + len(values) // 7
            axis.set_ticks(range(0, len(values), step), list(map(plain, values))[::step])
            axis.set_label_text(name)
        axes.set_title(textwrap.fill(label(solver), 28))
        for (row, column), mean in np.ndenumerate(means):
            is_dark = not np.isnan(mean) and (mean < (low + high) / 2) == metric.lower_is_better
            text, ink = "n/a" if np.isnan(mean) else f"{mean:#.2g}", "white" if is_dark else "black"
            text = text * (max(means.shape) <= _MOST_ANNOTATED) + MARKS.get(kept[row, column], "")
            axes.text(column, row, text, color=ink, ha="center", va="center", size=7)
    figure.colorbar(image, ax=grid, label=metric.label, aspect=15 * (1 + len(grid) // 4))
    return figure
