"""The one timer of the experiments, the contest and the benchmarks."""

import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def cpu_seconds() -> float:
    """With those of any program that this process has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Stopwatch:
    """Adds up the time spent in its ``with`` blocks. By default that is CPU time."""

    def __init__(self, clock: Callable[[], float] | None = None) -> None:
        self._clock, self.seconds = clock or cpu_seconds, 0.0

    def __enter__(self) -> "Stopwatch":
        self._started = self._clock()
        return self

    def __exit__(self, *_: Any) -> None:
        self.seconds += self._clock() - self._started

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()
