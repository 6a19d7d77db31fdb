"""The picture beside the ranking: a critical-difference diagram, or each problem's means."""

import textwrap
from collections.abc import Mapping, Sequence
from math import ceil

import pandas as pd
from matplotlib.figure import Figure

from sparsenmf.experiments.compare.contest import Contest
from sparsenmf.experiments.compare.figures import mark_budget, panels, say_empty, with_marks
from sparsenmf.report.contrasts import LEVEL
from sparsenmf.report.looks import colour, look
from sparsenmf.report.names import counted, label
from sparsenmf.report.style import GREY, error_bars
from sparsenmf.report.templating import p_value

_MOST_PANELS = 12


def standing(contest: Contest, tables: Mapping[str, pd.DataFrame]) -> Figure:
    if len(tables["over_sets"]):
        return _critical_difference(tables["over_sets"])
    board = pd.concat([tables["leaderboard"], tables["timings"]]).drop_duplicates()
    return _means(contest, list(tables["ranking"]["solver"]), board)


def cliques(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The widest spans of rising ranks that the critical difference cannot tell apart."""
    spans: list[tuple[float, float]] = []
    for place, low in enumerate(ranks):
        near = [rank for rank in ranks[place + 1 :] if rank - low < difference]
        if near and (not spans or near[-1] > spans[-1][1]):
            spans.append((low, near[-1]))
    return spans


def _critical_difference(table: pd.DataFrame) -> Figure:
    """Demšar's diagram. If Friedman's test finds no difference, one bar joins all."""
    ranks, count, first = list(table["mean_rank"]), len(table), table.iloc[0]
    width, p = first["critical_difference"], p_value(first["friedman_p"])
    bars = cliques(ranks, width if first["friedman_p"] < LEVEL else count)
    test = f"Friedman's p {p if '<' in p else f'= {p}'}"
    title = f"Mean ranks over {first['sets']} data sets ({test}). A bar joins those not told apart."
    top, left = 1 + 0.5 * len(bars), ceil(count / 2)
    figure, (axes,) = panels(title, 1, 1, 0.22 * (top + left + 2))
    for row, (low, high) in enumerate(bars):
        axes.plot([low, high], [0.7 + 0.5 * row] * 2, "k", lw=3, solid_capstyle="round", zorder=3)
    for place, (solver, rank) in enumerate(zip(table["solver"], ranks, strict=True)):
        is_left = place < left
        edge, depth = (1, top + place) if is_left else (count, top + count - 1 - place)
        axes.plot([rank, rank, edge], [0, depth, depth], color=colour(solver), clip_on=False)
        axes.plot(rank, 0, **look(solver), clip_on=False, zorder=4)
        text = textwrap.shorten(label(solver), 34, placeholder="…") + f"  {rank:.1f}"
        shift, side = (-4, "right") if is_left else (4, "left")
        axes.annotate(
            text, (edge, depth), (shift, 0), textcoords="offset points", ha=side, va="center"
        )
    bottom = top + left + 0.3
    axes.errorbar(
        1, bottom, xerr=[[0], [min(width, count - 1)]], color=GREY, capsize=2, clip_on=False
    )
    note = f"Critical difference {width:.1f}"
    axes.annotate(
        note, (1, bottom), (-4, 0), textcoords="offset points", color=GREY, ha="right", va="center"
    )
    axes.set(xlim=(1, count), ylim=(bottom + 0.3, 0), yticks=[], xticks=range(1, count + 1))
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def _means(contest: Contest, solvers: list[str], board: pd.DataFrame) -> Figure:
    cells = dict(list(board.groupby(["dataset", "rank", "metric"])))
    problems = [p for p in contest.problems if (*p, contest.rank_by(p).name) in cells]
    title = f"Means and 95% intervals over {counted(contest.plan['seeds'], 'seed')}"
    if len(problems) > _MOST_PANELS:
        title += f", on the first {_MOST_PANELS} problems"
    problems, title = problems[:_MOST_PANELS], with_marks(title, board["budget"])
    figure, grid = panels(title, len(problems) or 1, 3, 0.9 + 0.18 * len(solvers))
    if not problems:
        say_empty(grid[0], "No solver has a result on the metric that ranks.")
    for place, (axes, problem) in enumerate(zip(grid, problems, strict=False)):
        metric = contest.rank_by(problem)
        for row in cells[*problem, metric.name].itertuples():
            bars, line = error_bars(row.mean, row.low, row.high), solvers.index(row.solver)
            axes.errorbar(row.mean, line, xerr=bars, **look(row.solver))
            mark_budget(axes, row.mean, line, row.budget, row.solver)
        axes.set_yticks(range(len(solvers)), [label(s) * (place % 3 == 0) for s in solvers])
        better = "lower" if metric.lower_is_better else "higher"
        axes.set(ylim=(len(solvers) - 0.5, -0.5), xlabel=f"{metric.label}:\n{better} is better")
        axes.set_title(textwrap.fill(contest.title(problem), 28))
        axes.locator_params(axis="x", nbins=3)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(axis="y")
    return figure
