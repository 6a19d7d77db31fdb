"""What happens around the jobs of a run: before the first, and after the last."""

import json
import sys
import time
from pathlib import Path

from sparsenmf.backends.cuda.arrays import free_bytes
from sparsenmf.errors import InputError
from sparsenmf.pipeline import watchdog
from sparsenmf.pipeline.gate import Gate, Hooks, stop
from sparsenmf.pipeline.leftovers import enter_folder
from sparsenmf.pipeline.planned import PlannedRun


class Supervisor:
    def __init__(self, gate: Gate, run: PlannedRun) -> None:
        self._gate, self._run, self._console = gate, run, gate.console
        self._started, self._is_from_nothing = (
            time.monotonic(),
            not Path(run.base.tree, "logs").exists(),
        )
        self._is_from_nothing &= not gate.is_module  # its time would hold other jobs
        gate.forgive_failures([name for name, each in run.experiments.items() if each.forgives])

    def hooks(self) -> Hooks:
        return Hooks(self._notices, self._start, self._succeed, self._fail, self._show)

    def _notices(self) -> list[str]:
        notices = list(self._run.notices)
        if "sensitivity" in self._gate.targets and (idle := ", ".join(self._run.idle_variants)):
            notices.append(f"Leaving out variants that change no cell of this run: {idle}.")
        return notices

    def _start(self) -> None:
        if self._run.settings["device"] == "cuda" and self._gate.runs_jobs_here:
            try:
                free_bytes()  # says what is missing, before any job starts
            except InputError as error:
                stop(error)
        if not self._gate.is_module:  # it would end the other workflow's processes too
            self._watchdog = watchdog.start()
        self._lock = enter_folder(Path(self._run.base.tree))

    def _succeed(self) -> None:
        if error := self._gate.audit():
            self._console.say(error)
            sys.exit(1)
        if self._is_from_nothing and self._gate.targets == {"all"}:
            usage = {"wall_s": round(time.monotonic() - self._started), "cores": self._gate.cores}
            Path(self._run.out, "usage.json").write_text(json.dumps(usage), encoding="utf-8")
        self._show()

    def _fail(self, logs: list[str]) -> None:
        """End with the causes, which would otherwise lie far up among the other messages."""
        if self._console.failed or not self._gate.is_module:
            summary = self._console.failure_summary(self._run.methods.solver_of, self._run.solvers)
            self._console.say("".join(f"The whole log is {log}\n" for log in logs[:1]) + summary)

    def _show(self) -> None:
        """Each headline file that the run has vouched for, and the page beside it."""
        headlines = [file for file in self._gate.vouched_files() if file.name == "headline.txt"]
        for file in headlines:
            page = file.with_name("report.html")
            self._console.say(f"\n{file.read_text('utf-8')}\nThe report is {page}")
        if not headlines:
            self._console.say(f"The results are in {self._run.out}.")
        if self._run.is_demo:
            self._console.say("This is a demo on stand-in data, and says nothing about the papers.")
