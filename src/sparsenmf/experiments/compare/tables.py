"""The contest's tables, in long form."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.experiments.compare.contest import Contest, Problem, Result
from sparsenmf.experiments.compare.metrics import Metric, cost_metric, find_metric, metric_names
from sparsenmf.experiments.compare.pace import (
    CLOCK_METRICS,
    COLUMNS,
    NEAR,
    SECONDS,
    UNREPEATABLE,
    time_metric,
)
from sparsenmf.report.contrasts import OUTCOMES, contrast, pairs_table, tally
from sparsenmf.report.estimates import estimate_mean, interval

_CELL = ["dataset", "rank", "solver", "metric"]
# The metrics that are costs, and the power of the cost with which each grows.
_COST_POWERS = {"relative_error": 0.5, "kl": 1, "hellinger": 1, "beta_half": 1, "itakura_saito": 1}


def all_metrics(contest: Contest) -> dict[str, Metric]:
    """By name, in reading order: the cost first."""
    first = cost_metric(contest.plan["cost"])
    found = map(find_metric, sorted(metric_names(), key=lambda name: name != first))
    return {metric.name: metric for metric in (*found, *CLOCK_METRICS)}


def deciding(contest: Contest, dataset: str) -> list[Metric]:
    """The metrics on which solvers win and lose, as far as the data set has them."""
    plan, kind = contest.plan, contest.datasets[dataset]["kind"]
    own = (plan["solvers"][name]["cost"] for name in plan["candidates"])
    asked = {*map(cost_metric, [plan["cost"], *own]), *plan["metrics"]}
    found = [m for m in all_metrics(contest).values() if m.name in asked or kind in m.kinds]
    return [*found, time_metric(contest.clock, "1")]


def _starts(contest: Contest, problem: Problem) -> Iterator[tuple]:
    """Solver, metric, seed, value, and for a time whether the start got there."""
    results = contest.finished(problem)
    if not results:
        return
    best = contest.best_costs(problem)
    ends = np.array([trace.points[-1] for one in results.values() for trace in one.traces])
    limits = {"seconds": ends[:, SECONDS].max(), contest.clock: contest.budget(problem)}
    for solver, result in results.items():
        for seed, (scores, trace) in enumerate(zip(result.scores, result.traces, strict=True)):
            used = {clock: trace.points[-1, column] for clock, column in COLUMNS.items()}
            yield from ((solver, name, seed, x, np.nan) for name, x in (scores | used).items())
            for clock, limit in limits.items() if trace.is_whole else ():
                for percent, share in NEAR.items():
                    spent = trace.spent_until((1 + share) * best[seed], clock)
                    name = time_metric(clock, percent).name
                    yield solver, name, seed, min(spent, limit), float(spent <= limit)


def runs_table(contest: Contest) -> pd.DataFrame:
    """One row for each start and metric. A metric that any start lacks cannot be paired."""
    rows = [(*problem, *row) for problem in contest.problems for row in _starts(contest, problem)]
    runs = pd.DataFrame(rows, columns=[*_CELL, "seed", "value", "reached"])
    runs = runs.astype({"value": float, "reached": float})
    runs = runs[np.isfinite(runs["value"])]
    return runs[runs.groupby(_CELL)["value"].transform("size") == contest.plan["seeds"]]


def leaderboard(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for key, cell in runs.groupby(_CELL, sort=False):
        mean, reached = estimate_mean(cell["value"].to_numpy()), cell["reached"].sum(min_count=1)
        rows.append((*key, mean[0], *interval(mean), len(cell), reached))
    table = pd.DataFrame(rows, columns=[*_CELL, "mean", "low", "high", "seeds", "reached"])
    # Memory is taken once for several starts.
    table.loc[table["metric"] == "peak_mb", ["low", "high"]] = np.nan
    return table.astype({"reached": "Int64"})


def _margin(contest: Contest, problem: Problem, metric: Metric, ahead: Result) -> float:
    """As a share of the larger mean. A lead that a slower core would undo is no win."""
    if contest.overran(problem, ahead):
        return np.nan
    if contest.clock != "seconds" or metric.name not in _COST_POWERS:
        return metric.margin
    gain = float(np.mean([trace.late_gain() for trace in ahead.traces]))
    return max(metric.margin, gain * _COST_POWERS[metric.name])


def pairs(contest: Contest, runs: pd.DataFrame) -> pd.DataFrame:
    """Where the config names no candidate, every solver is one."""
    cells = {key: estimate_mean(cell.to_numpy()) for key, cell in runs.groupby(_CELL)["value"]}
    rows = []
    for problem in contest.problems:
        results = contest.finished(problem)
        for metric in deciding(contest, problem.dataset):
            means = {s: cells[key] for s in results if (key := (*problem, s, metric.name)) in cells}
            margins = {s: _margin(contest, problem, metric, results[s]) for s in means}
            for ours in (s for s in contest.plan["candidates"] or means if s in means):
                for theirs in (solver for solver in means if solver != ours):
                    both = {solver: means[solver][0] for solver in (ours, theirs)}
                    ahead = (min if metric.lower_is_better else max)(both, key=both.__getitem__)
                    margin = margins[ahead] * max(map(abs, both.values()))
                    rows.append(
                        problem._asdict()
                        | {"metric": metric.name, "candidate": ours, "rival": theirs}
                        | contrast(means[ours], means[theirs], metric.lower_is_better, margin)
                    )
    return pairs_table(rows, ["dataset", "rank", "metric"])


def ranking(contest: Contest, board: pd.DataFrame, duels: pd.DataFrame) -> pd.DataFrame:
    """By the mean place on the cost. Solvers within its margin, or with no result, share places."""
    cost = find_metric(cost_metric(contest.plan["cost"]))
    means = board[board["metric"] == cost.name].set_index(_CELL[:3])["mean"]
    costs = np.array(
        [[means.get((*p, s), np.inf) for s in contest.solvers] for p in contest.problems]
    )
    is_in = [[s in contest.contenders(p) for s in contest.solvers] for p in contest.problems]
    costs = np.where(is_in, costs, np.inf)
    is_behind = costs[:, :, None] > costs[:, None, :] * (1 + cost.margin)
    places = (len(contest.solvers) + 1 + is_behind.sum(axis=2) - is_behind.sum(axis=1)) / 2
    near = board[board["metric"] == time_metric(contest.clock, "1").name]
    starts = len(contest.problems) * contest.plan["seeds"]
    rows = []
    for solver, own, its_costs in zip(contest.solvers, places.T, costs.T, strict=True):
        reached = near.loc[near["solver"] == solver, "reached"].astype(float).sum(min_count=1)
        met = duels[duels["candidate"] == solver]
        rows.append(
            {"solver": solver, "mean_place": own.mean(), "problems": np.isfinite(its_costs).sum()}
            | {"within_1pct_pct": 100 * reached / starts}
            | (tally(met) if len(met) else {})
        )
    table = pd.DataFrame(rows).reindex(columns=[*dict.fromkeys([*rows[0], *OUTCOMES])])
    table = table.sort_values(["mean_place", "within_1pct_pct"], ascending=[True, False])
    return table.astype(dict.fromkeys(OUTCOMES, "Int64"))


def status(contest: Contest) -> pd.DataFrame:
    rows = [
        (*problem, solver, result.status, contest.remark(problem, result))
        for problem, results in contest.results.items()
        for solver, result in results.items()
    ]
    return pd.DataFrame(rows, columns=[*_CELL[:3], "status", "reason"])


def spelt(options: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in options.items())


def tuning(contest: Contest) -> pd.DataFrame:
    rows = []
    for (problem, solver), made in contest.choices.items():
        for point, values in contest.plan["grids"][solver].items():
            outcome = made["means"].get(point), point == made["point"], made["failures"].get(point)
            rows.append((*problem, solver, made["metric"], spelt(values), *outcome))
    return pd.DataFrame(rows, columns=[*_CELL, "options", "mean", "chosen", "failure"])


def all_tables(contest: Contest) -> dict[str, pd.DataFrame]:
    """Under a budget in iterations, only `timings` holds what differs from run to run."""
    runs = runs_table(contest)
    is_timing = runs["metric"].isin(UNREPEATABLE)
    timings = leaderboard(runs[is_timing])
    runs = runs if contest.clock == "seconds" else runs[~is_timing]
    board, duels = leaderboard(runs), pairs(contest, runs)
    return {
        "leaderboard": board,
        "pairs": duels,
        "ranking": ranking(contest, board, duels),
        "runs": runs.drop(columns="reached"),
        "timings": timings,
        "status": status(contest),
        "tuning": tuning(contest),
    }
