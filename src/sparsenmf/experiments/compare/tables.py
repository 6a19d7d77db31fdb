"""The contest's tables, in long form."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sparsenmf.experiments.compare import standings
from sparsenmf.experiments.compare.catalog import spelt
from sparsenmf.experiments.compare.contest import Contest, Problem, Result
from sparsenmf.experiments.compare.metrics import Metric, cost_metric, find_metric, metric_names
from sparsenmf.experiments.compare.pace import (
    CLOCK_METRICS,
    SECONDS,
    UNREPEATABLE,
    time_metric,
)
from sparsenmf.report.contrasts import contrast, pairs_table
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
    """The metrics on which solvers win and lose, as far as the set has them. The first ranks."""
    plan, kind = contest.plan, contest.datasets[dataset]["kind"]
    own = (plan["solvers"][name]["cost"] for name in plan["candidates"])
    asked = {*map(cost_metric, [plan["cost"], *own]), *plan["metrics"]}
    asked.add(time_metric(contest.clock, "1").name)
    first = contest.datasets[dataset]["rank_by"]
    found = (
        m for m in all_metrics(contest).values() if m.name in {first, *asked} or kind in m.kinds
    )
    return sorted(found, key=lambda metric: metric.name != first)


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
            yield from ((solver, name, seed, x, np.nan) for name, x in scores.items())
            yield from ((solver, name, seed, *x) for name, *x in trace.scores(best[seed], limits))


def runs_table(contest: Contest) -> pd.DataFrame:
    """One row for each start and metric. A metric that any start lacks cannot be paired."""
    rows = [(*problem, *row) for problem in contest.problems for row in _starts(contest, problem)]
    runs = pd.DataFrame(rows, columns=[*_CELL, "seed", "value", "reached"])
    runs = runs.astype({"value": float, "reached": float})
    runs = runs[np.isfinite(runs["value"])]
    return runs[runs.groupby(_CELL)["value"].transform("size") == contest.plan["seeds"]]


def leaderboard(contest: Contest, runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for key, cell in runs.groupby(_CELL, sort=False):
        mean, reached = estimate_mean(cell["value"].to_numpy()), cell["reached"].sum(min_count=1)
        problem, solver = Problem(*key[:2]), key[2]
        result = contest.results[problem][solver]
        ends = interval(mean if result.has_replicates(key[3]) else mean[:1])
        marks = contest.tuned_values(problem, solver), contest.keeping(problem, result)
        rows.append((*key, mean[0], *ends, len(cell), reached, *marks))
    figures = ["mean", "low", "high", "seeds", "reached", "tuned", "budget"]
    table = pd.DataFrame(rows, columns=[*_CELL, *figures])
    # Memory is taken once for several starts.
    table.loc[table["metric"] == "peak_mb", ["low", "high"]] = np.nan
    return table.astype({"reached": "Int64"})


def _margin(contest: Contest, problem: Problem, metric: Metric, ahead: Result) -> float:
    """As a share of the larger mean. A lead that a slower core would undo is no win."""
    if not contest.kept(problem, ahead):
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
                    found = contrast(means[ours], means[theirs], metric.lower_is_better, margin)
                    if not all(results[solver].has_replicates(metric.name) for solver in both):
                        found |= dict.fromkeys(("low", "high", "p_uncorrected"), np.nan)
                    names = {"metric": metric.name, "candidate": ours, "rival": theirs}
                    rows.append(problem._asdict() | names | found)
    return pairs_table(rows, ["dataset", "rank", "metric"])


def sweeps(contest: Contest, board: pd.DataFrame) -> pd.DataFrame:
    """The leaderboard's rows for the points of sweeps. A second list fills the columns in _2."""
    swept = ["parameter", "value", "parameter_2", "value_2"]
    points = []
    for name, about in contest.datasets.items():
        if about["sweep"]:
            given = [part for pair in about["point"].items() for part in pair]
            points.append((name, about["sweep"], *given, *[None] * (len(swept) - len(given))))
    table = pd.DataFrame(points, columns=["dataset", "sweep", *swept]).merge(board, on="dataset")
    return table.drop(columns="dataset").rename(columns={"sweep": "dataset"})


def status(contest: Contest) -> pd.DataFrame:
    rows = [
        (*problem, solver, result.status, contest.remark(problem, result))
        for problem, results in contest.results.items()
        for solver, result in results.items()
    ]
    return pd.DataFrame(rows, columns=[*_CELL[:3], "status", "reason"])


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
    board, duels = leaderboard(contest, runs), pairs(contest, runs)
    places, is_timing = standings.places(contest, board), board["metric"].isin(UNREPEATABLE)
    ranking, timings = standings.ranking(contest, places, board, duels), board[is_timing]
    if contest.clock != "seconds":
        board, runs = board[~is_timing], runs[~runs["metric"].isin(UNREPEATABLE)]
    return {
        "leaderboard": board,
        "pairs": duels,
        "ranking": ranking,
        "over_sets": standings.over_sets(contest, places),
        "sweeps": sweeps(contest, board),
        "runs": runs.drop(columns="reached"),
        "timings": timings,
        "status": status(contest),
        "tuning": tuning(contest),
    }
