"""How fast a solver lowers the cost, from its trace; and the metrics that the clock gives.

JITTER is set above what a busy machine does. With about nine processes on two cores, a solver's
count of iterations differed between two runs by 11% at the median and 37% at most. With these
margins, 2 of 204 comparisons of a solver with its own second run had a winner.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sparsenmf.errors import unknown_name
from sparsenmf.experiments.compare.metrics import Metric, find_metric, metric_names

ITERATIONS, SECONDS, COST = range(3)
COLUMNS = {"iterations": ITERATIONS, "seconds": SECONDS}
NEAR = {"1": 0.01, "0.1": 0.001}  # shares above the best cost, by their percentages
# How much the pace of one core may differ between two jobs. No outcome rests on less.
JITTER = 0.5
_OVERRUN = 1.25  # times a budget in seconds
KEPT, OVERRAN, UNCHECKED = "kept", "overran", "unchecked"
MARKS = {KEPT: "", OVERRAN: "*", UNCHECKED: "?"}
MEANINGS = {OVERRAN: "* It overran the budget.", UNCHECKED: "? Its budget could not be checked."}


def _clock_metric(name: str, label: str, about: str, margin: float = 0.0) -> Metric:
    return Metric(name, label, about, kinds=(), margin=margin, digits=2)


@dataclass(frozen=True)
class Trace:
    points: np.ndarray  # rows of iterations, seconds and cost; the last is the end

    @property
    def cost(self) -> float:
        return float(self.points[-1, COST])

    @property
    def is_whole(self) -> bool:
        """Else a rule gave only its end."""
        return bool(self.points[0, ITERATIONS] == 1)

    def cost_at(self, amounts: np.ndarray | float, clock: str) -> np.ndarray:
        """NaN before the first iteration has ended."""
        spent, costs = self.points[:, COLUMNS[clock]], self.points[:, COST]
        return np.interp(amounts, spent, costs, left=np.nan)

    def spent_until(self, cost: float, clock: str) -> float:
        """Until the first iteration that ends at this cost or lower; infinite if none does."""
        iterations, _, costs = self.points.T
        if not (costs <= cost).any():
            return np.inf
        first = int((costs <= cost).argmax())
        around = [first, max(first - 1, 0)]  # not every iteration's cost was taken
        iteration = np.ceil(np.interp(cost, costs[around], iterations[around]))
        return float(np.interp(iteration, iterations, self.points[:, COLUMNS[clock]]))

    def retraces(self, other: "Trace") -> bool:
        """Whether they agree as far as both go, as two runs with no randomness do.

        An end's cost is that of the stored factors, so it differs by rounding from a traced one.
        """
        iterations = self.points[:-1, ITERATIONS], other.points[:-1, ITERATIONS]
        _, ours, theirs = np.intersect1d(*iterations, return_indices=True)
        is_same = np.array_equal(self.points[ours, COST], other.points[theirs, COST])
        is_same &= bool(np.isclose(self.points[0, COST], other.points[0, COST], 1e-6, 0))
        return self.is_whole and other.is_whole and is_same

    def late_gain(self) -> float:
        """The share by which the cost would be higher on a core that is slower by JITTER."""
        earlier = self.cost_at(self.points[-1, SECONDS] / (1 + JITTER), "seconds")
        return float(np.nan_to_num(earlier / self.cost - 1).clip(min=0)) if self.cost else 0.0

    def scores(
        self, best: float, limits: Mapping[str, float]
    ) -> Iterator[tuple[str, float, float]]:
        """The clock's metrics: name, value, and for a time whether it got there within a limit."""
        for clock, column in COLUMNS.items():
            yield clock, self.points[-1, column], np.nan
        for clock, limit in limits.items() if self.is_whole else ():
            for percent, share in NEAR.items():
                taken = self.spent_until((1 + share) * best, clock)
                yield time_metric(clock, percent).name, min(taken, limit), float(taken <= limit)


def used_by(traces: Sequence[Trace], clock: str) -> float:
    """Every start counts, as it does in the scores. A count is exact, so its largest decides."""
    ends = np.array([trace.points[-1, COLUMNS[clock]] for trace in traces])
    return float(ends.mean() if clock == "seconds" else ends.max())


def keeping(traces: Sequence[Trace], clock: str, budget: float) -> str:
    """Whether these runs kept to the budget."""
    if np.isnan(used := used_by(traces, clock)):
        return UNCHECKED
    return OVERRAN if used > budget * (_OVERRUN if clock == "seconds" else 1) else KEPT


def time_metric(clock: str, percent: str) -> Metric:
    unit = "CPU seconds" if clock == "seconds" else "Iterations"
    return _clock_metric(
        f"{clock}_to_{percent}pct",
        f"{clock.capitalize()} to {percent}%",
        f"{unit} to come within {percent}% of the lowest cost that any solver reached from the "
        "same start. A start that never did counts as the whole budget.",
        margin=JITTER / (1 + JITTER) if clock == "seconds" else 0.0,
    )


CLOCK_METRICS = [
    *(time_metric(clock, percent) for clock in COLUMNS for percent in NEAR),
    _clock_metric("iterations", "Iterations", "The iterations that it made."),
    _clock_metric("seconds", "Seconds", "The CPU seconds that it used."),
    _clock_metric("peak_mb", "Peak MB", "The most memory that it allocated at once."),
]
UNREPEATABLE = [m.name for m in CLOCK_METRICS if not m.name.startswith("iterations")]


def any_metric(name: str) -> Metric:
    """A metric's file, or one of the clock's."""
    timed = {metric.name: metric for metric in CLOCK_METRICS}
    if name not in (known := [*metric_names(), *timed]):
        raise unknown_name("metric", name, known)
    return timed.get(name) or find_metric(name)
