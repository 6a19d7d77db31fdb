"""Time rivals in turn, and turn their times into rows of the table."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

from sparsenmf.pipeline.timer import Stopwatch

_FAR_BEHIND = 1.5


@dataclass(frozen=True, eq=False)
class Side:
    """``run(iterations)`` does the work.

    ``twin`` is sparsenmf with the factors updated in this side's order, where that differs.
    """

    name: str
    run: Callable[[int], Any]
    twin: Callable[[int], Any] | None = None


@dataclass(frozen=True)
class Timing:
    side: Side
    seconds: float
    first_seconds: float
    result: Any


@dataclass(frozen=True)
class Row:
    """sparsenmf's ``seconds`` for some work, and a ``figure`` that compares them with others."""

    work: str
    measure: str = ""
    figure: float = math.nan
    seconds: float = math.nan
    against: str = ""
    note: str = ""
    cost_gap: float = math.nan


def race(
    sides: Sequence[Side],
    repeats: int,
    iterations: int = 1,
    *,
    per_iteration: bool = False,
    rivals: Collection[str] = (),
    clock: Callable[[], float] | None = None,
) -> dict[str, Timing]:
    """The median time of each side, over interleaved repeats.

    With ``per_iteration`` a run of one iteration is subtracted, which removes each side's
    checks and set-up: in a short run they would count for far more than in a real one.
    An untimed run comes first, or the page faults of a side's first call would be subtracted too.
    Of the sides named in ``rivals`` only the fastest counts, so one far behind is timed once.
    """

    def lap(side: Side, count: int) -> tuple[float, Any]:
        with Stopwatch(clock) as watch:
            result = side.run(count)
        return watch.seconds, result

    def measure(side: Side) -> Timing:
        first = lap(side, 1)[0] if per_iteration else math.nan
        seconds, result = lap(side, iterations)
        if per_iteration:
            seconds = (seconds - first) / (iterations - 1)
        return Timing(side, seconds, first, result)

    with threadpool_limits(1):
        for side in sides if per_iteration else ():
            side.run(1)
        laps = {side.name: [measure(side)] for side in sides}
        best = min((laps[name][0].seconds for name in rivals), default=0)
        behind = {name for name in rivals if laps[name][0].seconds > _FAR_BEHIND * best > 0}
        for _ in range(repeats - 1):
            for side in sides:
                if side.name not in behind:
                    laps[side.name].append(measure(side))
    return {
        name: Timing(
            timings[0].side,
            median(timing.seconds for timing in timings),
            median(timing.first_seconds for timing in timings),
            timings[0].result,
        )
        for name, timings in laps.items()
    }


def span(values: Any, form: str) -> str:
    return " to ".join(dict.fromkeys(form.format(value) for value in (min(values), max(values))))


def duration(seconds: float) -> str:
    if seconds == math.inf:
        return "not reached"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
