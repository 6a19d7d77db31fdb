"""The tables as a paper would print them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from math import floor, log10
from typing import Any

import pandas as pd

from sparsenmf.experiments.compare.catalog import spelt
from sparsenmf.experiments.compare.contest import CANNOT, FAILED, Contest, Problem
from sparsenmf.experiments.compare.metrics import Metric
from sparsenmf.experiments.compare.pace import MARKS, MEANINGS, UNCHECKED
from sparsenmf.experiments.compare.tables import all_metrics, deciding
from sparsenmf.report.contrasts import LOSS, WIN
from sparsenmf.report.names import counted, label, listed
from sparsenmf.report.sheets import Entry, Sheet
from sparsenmf.report.templating import brief, number, p_value, rows_of

_MISSING = {CANNOT: "n/a", FAILED: "failed"}
_DASH = "\N{EN DASH}"
_READING = "Mean and half-width of its 95% interval over {}, which all solvers share."
_UNRANKED = ("iterations", "seconds")  # they say how the budget was spent
_MOST_PROBLEMS = 9  # in one float, which must fit a page


class Sheets:
    def __init__(self, contest: Contest, tables: Mapping[str, pd.DataFrame]) -> None:
        self._contest, self._tables = contest, tables
        self._metrics = all_metrics(contest)
        self._starts = counted(contest.plan["seeds"], "seed")
        self._solvers = list(tables["ranking"]["solver"])
        self._cells: dict[tuple[Problem, str], dict[str, Any]] = {}
        for row in (*rows_of(tables["leaderboard"]), *rows_of(tables["timings"])):
            key = Problem(row["dataset"], row["rank"]), row["metric"]
            self._cells.setdefault(key, {})[row["solver"]] = row

    def leaderboard(self) -> list[Sheet]:
        """The metric that ranks, on every problem."""
        subject = f"{self.ranked_by} at the end of an equal budget of {self._budget_kind}."
        return [
            self._sheet(
                f"leaderboard{suffix}",
                f"{subject} The number of atoms is in brackets.",
                {self._heading(p): (p, self._contest.rank_by(p)) for p in problems},
            )
            for suffix, problems in self._floats(self._ranked)
        ]

    @cached_property
    def _ranked(self) -> list[Problem]:
        """Without the problems that lack the metric."""
        contest = self._contest
        found = [p for p in contest.problems if (p, contest.rank_by(p).name) in self._cells]
        return found or contest.problems

    @cached_property
    def rankers(self) -> list[Metric]:
        return list(
            {metric.name: metric for metric in map(self._contest.rank_by, self._ranked)}.values()
        )

    @property
    def ranked_by(self) -> str:
        return " or ".join(metric.label for metric in self.rankers)

    def _heading(self, problem: Problem, has_metric: bool = True) -> str:
        about = self._contest.datasets[problem.dataset]
        lines = [f"{about['sweep'] or problem.dataset} ({problem.rank})"]
        lines += [spelt({name: value}) for name, value in about["point"].items()]
        if has_metric and len(self.rankers) > 1:
            lines.append(self._contest.rank_by(problem).label)
        return "\n".join(lines)

    def of_section(self, name: str) -> list[Sheet]:
        """For a sweep, a table for each metric that decides. Else one for each rank."""
        problems = self._contest.problems_of(name)
        if name in self._contest.datasets:
            return list(map(self.of_problem, problems))
        about = self._contest.datasets[problems[0].dataset]
        metrics = deciding(self._contest, problems[0].dataset)
        shown = [m for m in metrics if any((p, m.name) in self._cells for p in problems)]
        return [
            self._sheet(
                f"{name}-{metric.name}{suffix}",
                f"{metric.label} after {self._budget(problems[0])}. {about['about']}.",
                {self._heading(p, has_metric=False): (p, metric) for p in part},
            )
            for metric in shown or metrics[:1]
            for suffix, part in self._floats(problems)
        ]

    def _budget(self, problem: Problem) -> str:
        unit = "s of CPU time" if self._contest.clock == "seconds" else "iterations"
        return f"{self._contest.budget(problem):g} {unit} from each start"

    def of_problem(self, problem: Problem, others: bool = False) -> Sheet:
        """The metrics that decide, or else the others."""
        decide = [metric.name for metric in deciding(self._contest, problem.dataset)]
        names = [name for name in self._metrics if name not in decide] if others else decide
        shown = [self._metrics[name] for name in names if (problem, name) in self._cells]
        about = self._contest.datasets[problem.dataset]
        subject = "{} ({:,} features, {:,} samples)".format(problem.dataset, *about["shape"])
        subject += f" at rank {problem.rank}, after {self._budget(problem)}."
        if any("_to_" in metric.name for metric in shown):
            subject += (
                " A time is that to come within the given share of the lowest cost from the same "
                "start, capped at the budget; brackets count the starts that got there."
            )
        shown = shown or [self._contest.rank_by(problem)]
        columns = {metric.label: (problem, metric) for metric in shown}
        return replace(self._sheet(f"{problem.dataset}-{problem.rank}", subject, columns), widest=4)

    def ranking(self) -> Sheet:
        contest, rows = self._contest, rows_of(self._tables["ranking"])
        columns = ["Mean place", "Problems", "Within 1%"]
        caption = (
            f"Solvers by their mean place over {counted(len(self._ranked), 'problem')}, ranked by: "
            f"{self.ranked_by}. Two solvers meet on the problems that both can take, where one "
            "that failed or broke the budget is behind. Problems counts those where it did "
            "neither. Within 1% is the share of starts that came that near the lowest cost."
        )
        if unranked := [contest.title(p) for p in contest.problems if p not in self._ranked]:
            caption += f" No solver has that metric on {listed(unranked)}."
        if UNCHECKED in set(self._tables["leaderboard"]["budget"]):
            caption += " A budget that cannot be checked counts as broken."
        if not contest.plan["candidates"]:
            columns += ["Wins", "Ties", "Losses"]
            caption += (
                " Wins and losses count paired tests against each other solver on the cost, the "
                "time and each set's own metrics, with Holm's correction. Open ones are left out."
            )

        def entries(row: Mapping[str, Any]) -> list[Entry]:
            share = number(row["within_1pct_pct"], 0)
            texts = [str(row["problems"]), share and f"{share}%"]
            texts += [number(row[outcome], 0) for outcome in ("win", "tie", "loss")]
            is_first = row["problems"] > 0 and row["mean_place"] == rows[0]["mean_place"]
            place = Entry(number(row["mean_place"]) or _DASH, is_bold=is_first)
            return [place, *(Entry(text or _DASH) for text in texts)][: len(columns)]

        lines = [(label(row["solver"]), entries(row)) for row in rows]
        caption = " ".join([caption, *self._notes(contest.problems)])
        return Sheet("ranking", caption, columns, lines, widest=len(columns))

    def pairs(self, candidate: str) -> list[Sheet]:
        """Its differences on the metric that ranks."""
        table, contest = self._tables["pairs"], self._contest
        found = {
            (row["dataset"], row["rank"], row["rival"]): row
            for row in rows_of(table[table["candidate"] == candidate])
            if row["metric"] == contest.datasets[row["dataset"]]["rank_by"]
        }
        caption = (
            f"{self.ranked_by} of {label(candidate)} minus that of each rival: mean and "
            f"half-width of its 95% interval over {self._starts}, paired, and in "
            "brackets the Holm-corrected p value. Its wins are in bold, and its losses have a "
            "dagger."
        )
        return [
            Sheet(
                f"pairs-{candidate}{suffix}",
                " ".join([caption, *self._notes(problems)]),
                list(map(self._heading, problems)),
                [
                    (label(rival), [_difference(found.get((*p, rival))) for p in problems])
                    for rival in self._solvers
                    if rival != candidate
                ],
                corner="Rival",
                widest=2,
            )
            for suffix, problems in self._floats(self._ranked, 6)
        ]

    @property
    def _budget_kind(self) -> str:
        return "CPU time" if self._contest.clock == "seconds" else "iterations"

    def _notes(self, problems: list[Problem]) -> list[str]:
        """What a caption must say of any table of these problems."""
        contest, notes = self._contest, []
        for solver in self._solvers:
            if values := contest.tuned_summary(problems, solver):
                notes.append(f"{label(solver)} has {values}.")
        same = [s for s in self._solvers if any(contest.results[p][s].is_one_run for p in problems)]
        if same:
            notes.append(
                f"Where every seed gave the same atoms ({listed(map(label, same))}), there is no "
                "interval or p value."
            )
        return [*notes, *filter(None, [contest.notice(p.dataset for p in problems)])]

    @staticmethod
    def _floats(
        problems: list[Problem], most: int = _MOST_PROBLEMS
    ) -> list[tuple[str, list[Problem]]]:
        parts = (problems[first : first + most] for first in range(0, len(problems), most))
        return [(f"-{place + 1}" if place else "", part) for place, part in enumerate(parts)]

    def _sheet(self, name: str, subject: str, columns: dict[str, tuple[Problem, Metric]]) -> Sheet:
        lines = zip(*(self._column(*column) for column in columns.values()), strict=True)
        rows = [(label(s), list(line)) for s, line in zip(self._solvers, lines, strict=True)]
        texts = {entry.text for _, line in rows for entry in line}
        caption = [subject, _READING.format(self._starts), "The best mean is in bold."]
        if _MISSING[CANNOT] in texts:
            caption.append("n/a: the solver cannot take the data.")
        caption += [says for kind, says in MEANINGS.items() if MARKS[kind] in "".join(texts)]
        caption += self._notes(list(dict.fromkeys(problem for problem, _ in columns.values())))
        return Sheet(name, " ".join(caption), list(columns), rows)

    def _column(self, problem: Problem, metric: Metric) -> list[Entry]:
        cells = self._cells.get((problem, metric.name), {})
        least = min((abs(row["mean"]) for row in cells.values() if row["mean"]), default=1)
        decimals = min(max(metric.digits - 1 - floor(log10(least)), 0), 8)
        contenders = self._contest.contenders(problem)
        means = [row["mean"] for solver, row in cells.items() if solver in contenders]
        best = number((min if metric.lower_is_better else max)(means, default=None), decimals)

        def entry(solver: str) -> Entry:
            if (row := cells.get(solver)) is None:
                return Entry(_MISSING.get(self._contest.results[problem][solver].status, _DASH))
            if row["reached"] == 0:
                return Entry("never")
            text, is_short = (
                number(row["mean"], decimals),
                row["reached"] not in (None, row["seeds"]),
            )
            note = f"{row['reached']:g}/{row['seeds']}" if is_short else ""
            is_best = text == best and solver in contenders and metric.name not in _UNRANKED
            return Entry(text + MARKS[row["budget"]], number(_spread(row), decimals), note, is_best)

        return list(map(entry, self._solvers))


def _spread(row: Mapping[str, Any]) -> float | None:
    return None if row["low"] is None else (row["high"] - row["low"]) / 2


def _difference(row: Mapping[str, Any] | None) -> Entry:
    if row is None:
        return Entry(_DASH)
    text = brief(row["difference"], signed=True) + "\N{DAGGER}" * (row["outcome"] == LOSS)
    return Entry(text, brief(_spread(row)), p_value(row["p"]), row["outcome"] == WIN)
