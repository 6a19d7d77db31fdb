"""What happens around the jobs of a run: before the first, and after the last."""

import json
import logging
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snakemake.settings.enums import Quietness

from sparsenmf.pipeline.console import Console
from sparsenmf.pipeline.gate import Gate, extend_dag, forgive_failures
from sparsenmf.pipeline.run import Run


class Supervisor:
    def __init__(
        self, workflow: Any, logger: logging.Logger, run: Run, pins: Mapping[str, str] | None
    ) -> None:
        self._workflow, self._run = workflow, run
        self._started, self._is_from_nothing = time.monotonic(), not Path(run.base.tree).exists()
        self.gate = Gate(workflow, pins, run.aliases)
        forgive_failures([name for name, each in run.experiments.items() if each.forgives])
        self._logger = logger
        if workflow.is_main_process:
            extend_dag("init", before=self._greet)  # only then are the targets known

    @property
    def targets(self) -> set[str]:
        return set(self._workflow.dag_settings.targets) or {"all"}

    async def _greet(self, dag: Any) -> None:
        output, run = self._workflow.output_settings, self._run
        is_chosen = (
            output.verbose or output.printshellcmds or {*(output.quiet or ())} - {Quietness.HOST}
        )
        runs_jobs = self._workflow.executor_plugin and not self._workflow.dryrun  # not --unlock
        is_brief = bool(runs_jobs and not is_chosen)
        self._console = Console(self._logger, is_brief, self._show_results)
        for notice in run.notices:
            self._logger.warning(notice)
        if "sensitivity" in self.targets and (idle := ", ".join(run.idle_variants)):
            self._logger.warning(f"Leaving out variants that change no cell of this run: {idle}.")

    def start(self) -> None:
        self.gate.start()
        for partial in list(Path(self._run.base.tree).rglob(".partial-*")):  # of killed jobs
            if partial.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
            else:
                partial.unlink(missing_ok=True)

    def succeed(self) -> None:
        if error := self.gate.audit():
            self._console.say(error)
            sys.exit(1)
        if self._is_from_nothing and self.targets == {"all"}:
            usage = {
                "wall_s": round(time.monotonic() - self._started),
                "cores": self._workflow.cores,
            }
            Path(self._run.out, "usage.json").write_text(json.dumps(usage), encoding="utf-8")
        self._show_results()

    def fail(self, logs: list[str]) -> None:
        """End with the causes, which would otherwise lie far up among the other messages."""
        summary = self._console.failure_summary(self._run.solvers)
        self._console.say("".join(f"The whole log is {log}\n" for log in logs[:1]) + summary)

    def _show_results(self) -> None:
        """Each headline file that the run has vouched for, and the page beside it."""
        headlines = [file for file in self.gate.vouched_files() if file.name == "headline.txt"]
        for file in headlines:
            page = file.with_name("report.html")
            self._console.say(f"\n{file.read_text('utf-8')}\nThe report is {page}")
        if not headlines:
            self._console.say(f"The results are in {self._run.out}.")
        if self._run.is_demo:
            self._console.say("This is a demo on stand-in data, and says nothing about the papers.")
