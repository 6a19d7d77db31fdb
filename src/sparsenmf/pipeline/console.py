"""What a person sees of a run: progress while it goes, and the causes if it fails."""

import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from sparsenmf.pipeline.logs import ERROR_MARK, last_line

_MOST_CAUSES = 5
_PROGRESS_LINES = 20  # where there is no terminal to draw a bar on


class Failure(NamedTuple):
    """A job that failed."""

    rule: str
    logs: list[Path]  # its own, and then a cluster's
    solver: str | None  # the one that it ran for, or in whose file its rule stands
    cause: str | None = None  # if the logs cannot tell

    def account(self) -> tuple[str, Path | None]:
        """Why it failed, and the log that says so."""
        if self.cause or not self.logs:
            cause = self.cause or "It has no log, so its messages are above."
            return f"The rule {self.rule} failed. {cause}", next(iter(self.logs), None)
        line = last_line(self.logs[0])
        if line.startswith(ERROR_MARK):
            return line, self.logs[0]
        for log in (log for log in self.logs if log.is_file()):
            text = log.read_text(encoding="utf-8", errors="replace")
            if stopped := re.search(r"slurmstepd.*(CANCELLED|oom.kill).*", text):
                return f"The cluster stopped a job: {stopped[0]}", log
        return f"The rule {self.rule} failed. Its log ends: {line!r}", self.logs[0]


class Console:
    def __init__(self) -> None:
        self.failed: dict[int, Failure] = {}  # by job number
        self._bar: tqdm | None = None

    def announce(self, failure: Failure) -> None:
        log = "".join(f": {log}" for log in failure.logs[:1])
        tqdm.write(f"A job of {failure.rule} failed{log}", sys.stderr)

    def advance(self, done: int, total: int) -> None:
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(
                    total=total, bar_format="{l_bar}{bar}| {n}/{total} jobs, {elapsed}"
                )
            self._bar.update(done - self._bar.n)
        elif done * _PROGRESS_LINES // total > (done - 1) * _PROGRESS_LINES // total:
            print(f"{done} of {total} jobs done", file=sys.stderr)

    def say(self, text: str) -> None:
        if self._bar is not None:
            self._bar.close()
        print(text, file=sys.stderr)

    def failure_summary(self, solver_of: dict[str, str], methods: Collection[str]) -> str:
        """Each distinct cause once and, if only some of the methods are at fault, a way round."""
        causes: dict[str, list[str]] = {}
        for failure in self.failed.values():
            cause, log = failure.account()
            source = f"rule {failure.rule}" + (f", log {log}" if log else "")
            causes.setdefault(cause, []).append(source)
        lines = []
        for cause, sources in list(causes.items())[:_MOST_CAUSES]:
            more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
            lines.append(f"{cause}\n  ({sources[0]}{more})")
        if len(causes) > _MOST_CAUSES:
            lines.append(f"{len(causes) - _MOST_CAUSES} more causes are in the logs named above.")
        blamed = {failure.solver for failure in self.failed.values()}
        others = [name for name in methods if not {name, solver_of[name]} & blamed]
        if None not in blamed and 0 < len(others) < len(methods):
            lines.append(
                f"For tables of the other solvers, add: --config solvers={','.join(others)}"
            )
        return "\n".join(lines) or "The run stopped early. Run the same command to go on."
