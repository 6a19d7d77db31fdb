"""What a person sees of a run: progress while it goes, and the causes if it fails."""

import logging
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from sparsenmf.pipeline.logs import read_cause

NOTHING_TO_DO = "Nothing to be done"
_MOST_CAUSES = 5
_PROGRESS_LINES = 20  # where there is no terminal to draw a bar on
# Snakemake's long accounts of a failed job, which the summary replaces.
_FAILURE_NOISE = (
    "RuleException",
    "Exiting because a job execution failed",
    "WorkflowError:\nAt least one job",
    "Removing output files of failed job",
    "Job failed, going on",
)


class Console(logging.Handler):
    """Listens to Snakemake's logger, whose own file in .snakemake/log stays complete."""

    def __init__(self, logger: logging.Logger, brief: bool, when_idle: Callable[[], None]) -> None:
        super().__init__()
        self.failed: dict[int, list[Path]] = {}  # each failed job's logs
        self._brief, self._when_idle = brief, when_idle
        self._bar: tqdm | None = None
        if brief:
            for handler in logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(_is_worth_showing)
        logger.addHandler(self)

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_ERROR and record.log:
            self.failed[record.jobid] = list(map(Path, record.log))
            if self._brief:
                tqdm.write(f"A job of {record.rule_name} failed: {record.log[0]}", sys.stderr)
        elif event == LogEvent.JOB_FINISHED:
            self.failed.pop(record.job_id, None)  # it succeeded when tried again
        elif event == LogEvent.PROGRESS and self._brief:
            self._advance(record.done, record.total)
        elif self._brief and str(record.msg).startswith(NOTHING_TO_DO):
            self._when_idle()

    def _advance(self, done: int, total: int) -> None:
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

    def failure_summary(self, solvers: Collection[str]) -> str:
        """Each distinct cause once and, if only some solvers are at fault, a way round them."""
        causes: dict[str, list[Path]] = {}
        for cause, log in map(read_cause, self.failed.values()):
            causes.setdefault(cause, []).append(log)
        lines = []
        for cause, logs in list(causes.items())[:_MOST_CAUSES]:
            more = f" and {len(logs) - 1} more" if len(logs) > 1 else ""
            lines.append(f"{cause}\n  (from {logs[0]}{more})")
        if len(causes) > _MOST_CAUSES:
            lines.append(f"{len(causes) - _MOST_CAUSES} more causes are in the logs named above.")
        blamed = [{*logs[0].with_suffix("").parts} & {*solvers} for logs in self.failed.values()]
        others = [name for name in solvers if not any(name in names for names in blamed)]
        if blamed and all(blamed) and others:
            lines.append(
                f"For tables of the other solvers, add: --config solvers={','.join(others)}"
            )
        return "\n".join(lines) or "The run stopped early. Run the same command to go on."


def _is_worth_showing(record: logging.LogRecord) -> bool:
    event, message = getattr(record, "event", None), str(record.msg)
    if record.levelno < logging.WARNING:
        return event == LogEvent.RUN_INFO or message.startswith(NOTHING_TO_DO)
    return event != LogEvent.JOB_ERROR and not message.startswith(_FAILURE_NOISE)
