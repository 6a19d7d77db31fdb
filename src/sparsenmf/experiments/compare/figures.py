"""Cost against time, the performance profile, and a tuned solver's grid."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import product
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sparsenmf.experiments.compare.contest import CANNOT, Contest, Problem
from sparsenmf.experiments.compare.metrics import Metric
from sparsenmf.experiments.compare.pace import COLUMNS, MARKS, MEANINGS, NEAR, any_metric
from sparsenmf.report.looks import colour, look
from sparsenmf.report.names import counted, label
from sparsenmf.report.style import GREY, PALE_BANDS, log_axis, new_figure, solver_legend

COST_NAMES = {
    "euclidean": "squared error",
    "kl": "KL divergence",
    "hellinger": "Hellinger distance",
    "beta_half": "β-divergence at 0.5",
    "itakura_saito": "Itakura-Saito divergence",
}
_CLOCK_NAMES = {"seconds": "CPU seconds", "iterations": "Iterations"}
_FLOOR = 1e-5  # of the excess; below it, float32 factors differ by their rounding
_MOST_ANNOTATED = 12  # columns of a grid
_LEGEND_LETTERS = 120  # across a figure


def panels(title: str, count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    """``height`` is that of one row."""
    columns = max(min(columns, count), 1)
    rows = max(ceil(count / columns), 1)
    figure = new_figure(title, 0.9 + rows * height)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def add_legend(figure: Figure, solvers: Sequence[str], **line: str) -> None:
    if solvers:
        most = min(max(_LEGEND_LETTERS // (5 + max(map(len, map(label, solvers)))), 1), 5)
        columns = ceil(len(solvers) / ceil(len(solvers) / most))
        solver_legend(figure, list(solvers), "outside lower center", columns, **line)


def say_empty(axes: Axes, text: str = "No solver finished.") -> None:
    axes.text(0.5, 0.5, text, ha="center", color=GREY, transform=axes.transAxes)
    axes.set_axis_off()


def line_of(contest: Contest, solver: str) -> dict:
    """Candidates lie on top, and markers are staggered so that equal curves all show."""
    is_candidate = solver in contest.plan["candidates"]
    stagger = 0.2 * contest.solvers.index(solver) / len(contest.solvers)
    weight = {"lw": 2, "zorder": 3} if is_candidate else {"lw": 1.1}
    return look(solver) | weight | {"markevery": (stagger, 0.2)}


def mark_budget(axes: Axes, x: float, y: float, kept: str, solver: str) -> None:
    """Beside a result that cannot win."""
    if mark := MARKS.get(kept):
        ink = colour(solver)
        axes.annotate(mark, (x, y), (4, 2), textcoords="offset points", color=ink, weight="bold")


def with_marks(title: str, kept: Iterable[str]) -> str:
    meanings = " ".join(MEANINGS[kind] for kind in sorted({*kept} & {*MEANINGS}))
    return f"{title.removesuffix('.')}. {meanings}" if meanings else title


def cost_against_time(contest: Contest, dataset: str) -> Figure:
    problems = [problem for problem in contest.problems if problem.dataset == dataset]
    title = f"{dataset}: {COST_NAMES[contest.plan['cost']]} above the lowest from the same start"
    figure, grid = panels(title, len(problems), 2, 2.9)
    figure.set_gid(PALE_BANDS)
    starts = counted(contest.plan["seeds"], "start")
    for axes, problem in zip(grid, problems, strict=True):
        axes.set_title(f"Rank {problem.rank}: median and quartiles of {starts}")
        if contest.finished(problem):
            _draw_costs(axes, contest, problem)
        else:
            say_empty(axes)
    add_legend(
        figure, [s for s in contest.solvers if any(s in contest.finished(p) for p in problems)]
    )
    return figure


def _draw_costs(axes: Axes, contest: Contest, problem: Problem) -> None:
    best, column = contest.best_costs(problem)[:, None], COLUMNS[contest.clock]
    for solver, result in contest.finished(problem).items():
        traces = result.traces
        first = max(1e-5, *(trace.points[0, column] for trace in traces))
        amounts = np.geomspace(first, max(first, result.typical(column)), 200)
        costs = np.array([trace.cost_at(amounts, contest.clock) for trace in traces])
        low, middle, high = np.percentile((costs / best - 1).clip(min=_FLOOR), [25, 50, 75], axis=0)
        line = line_of(contest, solver)
        if amounts[-1] <= first:  # a rule gave only its end
            line["markevery"] = [0]
        axes.plot(amounts, middle, **line)
        axes.fill_between(amounts, low, high, color=colour(solver), alpha=0.12, lw=0)
    for share in NEAR.values():
        axes.axhline(share, color=GREY, lw=0.6, ls=":", zorder=1)
    log_axis(axes, "x")
    axes.set(yscale="log", xlabel=_CLOCK_NAMES[contest.clock], ylabel="Excess cost")
    axes.yaxis.set_major_formatter(lambda y, _: f"{'≤ ' * int(y < 2 * _FLOOR)}{100 * y:,g}%")
    axes.yaxis.set_minor_formatter("")


def slowness(contest: Contest, share: float) -> dict[str, np.ndarray]:
    """For each problem and start: a solver's time to come near, over the fastest solver's.

    A time past the budget does not count, and nor does a problem that the solver cannot take.
    """
    spent = np.full((len(contest.solvers), len(contest.problems), contest.plan["seeds"]), np.inf)
    traced = set()
    for place, problem in enumerate(contest.problems):
        for solver, result in contest.finished(problem).items():
            if all(trace.is_whole for trace in result.traces):
                traced.add(solver)
                goals = zip(result.traces, (1 + share) * contest.best_costs(problem), strict=True)
                amounts = [trace.spent_until(goal, contest.clock) for trace, goal in goals]
                is_late = np.greater(amounts, contest.budget(problem))
                row = contest.solvers.index(solver)
                spent[row, place] = np.where(is_late, np.inf, np.maximum(amounts, 1e-5))
    fastest = np.nan_to_num(spent.min(axis=0), posinf=1)
    ratios = zip(contest.solvers, spent / fastest, strict=True)
    return {
        solver: own[[its[solver].status != CANNOT for its in contest.results.values()]].ravel()
        for solver, own in ratios
        if solver in traced
    }


def profile(contest: Contest) -> Figure:
    """Dolan and Moré's performance profile."""
    starts = counted(contest.plan["seeds"], "start")
    counts = f"{counted(len(contest.problems), 'problem')}, from {starts} each"
    figure, grid = panels(f"Performance profile over {counts}", len(NEAR), 2, 2.7)
    found = {percent: slowness(contest, share) for percent, share in NEAR.items()}
    every = np.concatenate([[2], *(own for each in found.values() for own in each.values())])
    factors = np.geomspace(1, 1.3 * every[np.isfinite(every)].max(), 300)
    for axes, (percent, ratios) in zip(grid, found.items(), strict=True):
        for solver, own in ratios.items():
            shares = 100 * (own[:, None] <= factors).mean(axis=0)
            axes.plot(factors, shares, **line_of(contest, solver), clip_on=False)
        axes.set(
            xlim=factors[[0, -1]], ylim=(0, 103), title=f"To within {percent}% of the lowest cost"
        )
        axes.set(xlabel=f"{_CLOCK_NAMES[contest.clock]}, as a multiple of the fastest solver's")
        axes.grid(axis="y")
        log_axis(axes, "x")
    grid[0].set_ylabel("Starts that got there (%)")
    add_legend(figure, list(found["1"]))
    return figure


def tuning_grid(contest: Contest, solver: str) -> Figure:
    """The first option runs across, and the others down. The box marks the choice."""
    points = contest.plan["grids"][solver]
    first, *others = next(iter(points.values()))
    places = {
        point: (", ".join(str(values[name]) for name in others), str(values[first]))
        for point, values in points.items()
    }
    down, across = (list(dict.fromkeys(side)) for side in zip(*places.values(), strict=True))
    starts = counted(contest.plan["tune_seeds"], "start")
    title = f"{label(solver)}: the mean of {starts} that no table uses"
    columns = 3 if len(across) < 4 else 2 if len(across) < 7 else 1
    figure, grid = panels(title, len(contest.problems), columns, 0.8 + 0.25 * len(down))
    for axes, problem in zip(grid, contest.problems, strict=True):
        made = contest.choices.get((problem, solver))
        if not made or not made["point"]:
            axes.set_title(contest.title(problem))
            say_empty(axes, "No point has a result.")
            continue
        metric, means = any_metric(made["metric"]), np.full((len(down), len(across)), np.nan)
        cells = {point: (down.index(y), across.index(x)) for point, (y, x) in places.items()}
        for point, mean in made["means"].items():
            means[cells[point]] = mean
        _draw_grid(axes, means, metric)
        row, column = cells[made["point"]]
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, lw=2, clip_on=False))
        rotation = 90 if len(across) > _MOST_ANNOTATED else 0
        axes.set_xticks(range(len(across)), across, rotation=rotation)
        axes.set_yticks(range(len(down)) if others else [], down if others else [])
        axes.set(xlabel=first, ylabel=textwrap.fill(", ".join(others), 18))
        axes.set_title(textwrap.fill(f"{contest.title(problem)}: {metric.label}", 100 // columns))
    return figure


def _draw_grid(axes: Axes, means: np.ndarray, metric: Metric) -> None:
    """Darker is better. Differences far within the margin do not show."""
    merit = -means if metric.lower_is_better else means
    best = np.nanmax(merit)
    span = max(best - np.nanmin(merit), metric.margin * abs(best))
    axes.imshow((merit - best) / (span or 1), "Blues", vmin=-1.2, vmax=0.8, aspect="auto")
    axes.spines[:].set_visible(False)
    is_roomy = means.shape[1] <= _MOST_ANNOTATED
    for row, column in product(*map(range, means.shape)) if is_roomy else ():
        mean = means[row, column]
        text = "failed" if np.isnan(mean) else f"{mean:#.{metric.digits}g}"
        axes.text(column, row, text, ha="center", va="center", size=7)
