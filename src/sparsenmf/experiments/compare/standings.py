"""Who stands where: mean places over problems, and Demšar's (2006) tests over data sets."""

import numpy as np
import pandas as pd

from sparsenmf.experiments.compare.contest import FAILED, Contest
from sparsenmf.experiments.compare.pace import time_metric
from sparsenmf.report.contrasts import LEVEL, OUTCOMES, tally

FEWEST_SETS = 5  # for a verdict over data sets; with fewer, its tests are too rough


def places(contest: Contest, board: pd.DataFrame) -> np.ndarray:
    """Problems x solvers x solvers: 1 if the first is behind the second, 0.5 if they are level.

    It is NaN unless both entered. One that failed, or broke the budget, is behind all the others.
    """
    means = board.set_index(["dataset", "rank", "solver", "metric"])["mean"].to_dict()
    meetings = []
    for problem in contest.problems:
        metric, results = contest.rank_by(problem), contest.results[problem]
        own = np.array([means.get((*problem, s, metric.name), np.nan) for s in contest.solvers])
        own *= 1 if metric.lower_is_better else -1
        margins = metric.margin * np.maximum.outer(abs(own), abs(own))
        kept = contest.contenders(problem)
        is_out = np.array([bool(results[s].traces) and s not in kept for s in contest.solvers])
        is_out |= [results[s].status == FAILED for s in contest.solvers]
        is_out &= np.isfinite(own).any()  # a problem that lacks the metric ranks nobody
        gaps = np.subtract.outer(own, own)
        behind = np.where(abs(gaps) > margins, np.sign(gaps), 0)
        behind = np.where(np.logical_or.outer(is_out, is_out), is_out[:, None] * 1 - is_out, behind)
        is_in = is_out | np.isfinite(own)
        meetings.append(np.where(np.logical_and.outer(is_in, is_in), (behind + 1) / 2, np.nan))
    return np.array(meetings)


def _mean_places(meetings: np.ndarray) -> np.ndarray:
    """Each two solvers meet on the problems that they share. If they share none, they are level.

    Where all share all, this is the mean of the places.
    """
    counts = np.isfinite(meetings).sum(axis=0)
    behind = np.where(counts, np.nansum(meetings, axis=0) / counts.clip(min=1), 0.5)
    is_in = counts.diagonal() > 0
    return np.where(is_in, 0.5 + behind[:, is_in].sum(axis=1), np.nan)


def ranking(
    contest: Contest, meetings: np.ndarray, board: pd.DataFrame, duels: pd.DataFrame
) -> pd.DataFrame:
    near = board[board["metric"] == time_metric(contest.clock, "1").name]
    entered = np.isfinite(meetings.diagonal(axis1=1, axis2=2)).T
    rows = []
    for solver, place, its in zip(contest.solvers, _mean_places(meetings), entered, strict=True):
        own, met = near[near["solver"] == solver], duels[duels["candidate"] == solver]
        problems = [p for p, is_in in zip(contest.problems, its, strict=True) if is_in]
        rows.append(
            {"solver": solver, "mean_place": place}
            | {"problems": sum(solver in contest.contenders(problem) for problem in problems)}
            | {"within_1pct_pct": 100 * (own["reached"].astype(float) / own["seeds"]).mean()}
            | dict.fromkeys(OUTCOMES)
            | (tally(met) if len(met) else {})
            | {"tuned": contest.tuned_summary(contest.problems, solver)}
        )
    table = pd.DataFrame(rows).astype(dict.fromkeys(OUTCOMES, "Int64"))
    return table.sort_values(["mean_place", "within_1pct_pct"], ascending=[True, False])


def over_sets(contest: Contest, meetings: np.ndarray) -> pd.DataFrame:
    """Mean ranks, Friedman's test and Nemenyi's critical difference. Empty with too few sets.

    A set counts once, whatever its ranks, points and recipes, and only if all solvers entered.
    """
    sources = np.array([contest.datasets[p.dataset]["source"] for p in contest.problems])
    is_in = np.isfinite(_mean_places(meetings))
    meetings = meetings[:, is_in][:, :, is_in]
    is_shared = np.isfinite(meetings).all(axis=(1, 2))
    by_set = [meetings[is_shared & (sources == name)] for name in np.unique(sources[is_shared])]
    columns = ["solver", "mean_rank", "sets", "friedman_p", "critical_difference"]
    if (sets := len(by_set)) < FEWEST_SETS or (count := is_in.sum()) < 2:
        return pd.DataFrame(columns=columns)
    from scipy import stats

    ranks = stats.rankdata(np.round(list(map(_mean_places, by_set)), 9), axis=1)
    deviations = ranks - (count + 1) / 2
    # Friedman's statistic in Conover's form, which allows for ties.
    statistic = (count - 1) * (deviations.sum(axis=0) ** 2).sum() / ((deviations**2).sum() or 1)
    width = stats.studentized_range.ppf(1 - LEVEL, count, np.inf)
    figures = (
        np.array(contest.solvers)[is_in],
        ranks.mean(axis=0),
        sets,
        stats.chi2.sf(statistic, count - 1),
        width * np.sqrt(count * (count + 1) / (12 * sets)),
    )
    table = pd.DataFrame(dict(zip(columns, figures, strict=True)))
    return table.sort_values("mean_rank", kind="stable")
