"""Make Snakemake go by the stamps: when it plans, when a job ends, and when the run ends.

Snakemake has no public way to replace its rerun triggers, so this file alone reaches inside it.
pyproject.toml caps its version, and tests/workflow/test_snakemake_internals.py names what is used.
"""

import json
import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from string import Formatter
from typing import Any

from snakemake.dag import DAG
from snakemake.exceptions import InputFunctionException, MissingRuleException, WorkflowError
from snakemake.executors.local import Executor
from snakemake.io import is_flagged
from snakemake.jobs import Job, Reason

from sparsenmf.pipeline import watchdog
from sparsenmf.pipeline.failures import cause_in, leave_cause
from sparsenmf.pipeline.logs import ERROR_MARK
from sparsenmf.pipeline.stamps import DataPath, Ledger, Recipe, read_json, stamp_path

JOB_COMMAND = "sparsenmf-job"
# Fields of a command that a stamp has in another form, or that do not change the result.
_JOB_FIELDS = ("input", "output", "params", "wildcards", "log", "threads", "resources", "jobid")
_AGAIN = "Run the same command again."


class _Stale(Reason):
    """A reason to run a job, worded as `kind: detail`."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text, self.code_changed = text, True

    def is_provenance_triggered(self) -> bool:
        return False  # Snakemake's advice on skipping such jobs does not apply

    def get_names(self) -> Iterator[str]:
        yield self.text.partition(":")[0]

    def __str__(self) -> str:
        return self.text


def _lasting(files: Any) -> list[str]:
    passing = ("temp", "pipe", "service")
    return [str(file) for file in files if not any(is_flagged(file, flag) for flag in passing)]


def _recipe(job: Any, options: Mapping[str, Any]) -> Recipe:
    rule, names = job.rule, dict(job.params.items())
    values = {str(place): value for place, value in enumerate(job.params)}
    params, inputs = {}, _lasting(job.input)
    for name, value in (names if len(names) == len(values) else values).items():
        items = value if isinstance(value, list) else [value]
        if items and all(isinstance(item, DataPath) for item in items):
            inputs += [str(item) for item in items if item not in inputs]
        else:
            params[name] = value
    if rule.script and Path(script := str(rule.basedir.join(rule.script))).is_file():
        inputs.append(script)
    if _uses_runner(job) and "settings" in params:
        params["settings"] = json.loads(params["settings"])
    if not _uses_runner(job):
        params |= _surroundings(job) | {"options": options}
    params["command"] = rule.shellcmd or rule.script or rule.wrapper or rule.run_func_src
    text = json.dumps(params, default=lambda v: sorted(v) if isinstance(v, set) else str(v))
    key = str(min(map(Path, job.output)))
    return Recipe(json.loads(text), inputs, _lasting(job.output), key, names.get("checksum"))


def _surroundings(job: Any) -> dict[str, str]:
    """What else shapes another program's job: its software, and the globals in its command."""
    fields = (field for _, field, *_ in Formatter().parse(job.rule.shellcmd or "") if field)
    others = (field for field in fields if re.split(r"\W", field)[0] not in _JOB_FIELDS)
    software = {"software": job.dag.workflow.persistence._software_stack_hash(job)}
    return software | {field: job.format_wildcards(f"{{{field}}}") for field in others}


def _uses_runner(job: Any) -> bool:
    return JOB_COMMAND in (job.rule.shellcmd or "")


class Gate:
    """``on_request`` has the files of targets that `all` never makes, but shows while current."""

    def __init__(self, workflow: Any, pins: Mapping[str, str] | None, aliases: Container) -> None:
        self.on_request: dict[str, list[str]] = {}
        self.current: set[str] = set()  # those of the targets that need no job
        self.options_of: Callable[[Any], Mapping[str, Any]] = lambda wildcards: {}
        self._aliases = aliases  # rules that only stand for the jobs that make their inputs
        self._workflow, self._pins = workflow, pins
        self._vouched: dict[Any, Recipe] = {}
        if workflow.is_main_process:
            Job.output_mintime = property(_no_date)
            extend_dag("init", before=self._open, after=_refuse_unplanned)
            extend_dag("update_needrun", before=self._plan)
            extend_dag("check_and_touch_output", after=self._accept)

    def start(self) -> None:
        self._watchdog = watchdog.start()
        if self._workflow.local_exec:
            # Snakemake's limiter polls once a second for every job that has ended, which soon
            # takes most of a core. No option turns it off, and only a cluster needs it.
            self._workflow.scheduler.job_rate_limiter = None

    def audit(self) -> str | None:
        """The error to end with if something changed after the jobs that depend on it had run."""
        ledger = Ledger(pins=self._pins)
        fault = next(filter(None, map(ledger.fault, self._vouched_recipes())), None)
        return fault and f"{ERROR_MARK}These results are already out of date ({fault}). {_AGAIN}"

    def vouched_files(self) -> list[Path]:
        return [Path(file) for recipe in self._vouched_recipes() for file in recipe.outputs]

    def _vouched_recipes(self) -> list[Recipe]:
        """Without the jobs that --until or --omit-from took out of the plan."""
        return [self._vouched[job] for job in self._workflow.dag.jobs if job in self._vouched]

    def _recipe(self, job: Any) -> Recipe:
        return _recipe(job, self.options_of(job.wildcards))

    async def _open(self, dag: Any) -> None:
        self._ledger = Ledger(not self._workflow.dryrun, self._pins)
        self._workflow.dag_settings.rerun_triggers = frozenset()
        await self._find_current(dag)

    async def _find_current(self, dag: Any) -> None:
        known: dict[Any, bool] = {}

        async def are_current(files: Any) -> bool:
            for file in files:
                with suppress(MissingRuleException):  # a file that no rule makes
                    job, *_ = await dag.file2jobs(file)
                    if job not in known:
                        is_valid = not self._ledger.fault(self._recipe(job))
                        known[job] = is_valid and await are_current(job.input)
                    if not known[job]:
                        return False
            return True

        if not (dag.forcerules or dag.forcefiles):
            for target, files in self.on_request.items():
                if (
                    files
                    and all(Path(file).exists() for file in files)
                    and await are_current(files)
                ):
                    self.current.add(target)

    async def _plan(self, dag: Any) -> None:
        stale: set[Any] = set()
        for job in (job for level in dag.toposorted() for job in level if not dag.finished(job)):
            if job.rule in dag.forcerules and job.rule.name in self._aliases:
                dag.forcefiles.update(job.input)
            if job.output and not job.rule.norun:
                recipe = self._recipe(job)
                self._ledger.expect(recipe.inputs)
                if stale.intersection(dag.job_dependencies(job)) and Path(recipe.key).exists():
                    fault: str | None = "an input is made again"
                else:
                    fault = self._ledger.fault(recipe)
                if fault:
                    stale.add(job)
                    dag._reason[job] = _Stale(fault)
                else:
                    self._vouched[job] = recipe

    async def _accept(self, dag: Any, job: Any) -> None:
        if not job.output or self._workflow.touch:
            return
        recipe, receipt = self._recipe(job), None
        self._ledger.expect(recipe.outputs)
        if Path(recipe.key).is_file() and cause_in(recipe.key):
            return
        if _uses_runner(job):
            receipt = read_json(path := stamp_path(recipe.key, "receipt")) or {}
            path.unlink(missing_ok=True)
        if fault := self._ledger.accept(recipe, receipt):
            for log in job.log[:1]:
                with Path(log).open("a", encoding="utf-8") as file:
                    print(f"{ERROR_MARK}A result was discarded ({fault}). {_AGAIN}", file=file)
            job.log_error()
            raise WorkflowError(f"The result of {job.rule.name} was discarded ({fault}).")
        self._vouched[job] = recipe


def forgive_failures(experiments: Container[str]) -> None:
    """A job whose wildcard `paper` is one of these fails without stopping the jobs after it."""
    original = Executor.acached_or_run

    async def forgiving(executor: Any, job: Any, *arguments: Any) -> None:
        if job.wildcards.get("paper") not in experiments:
            return await original(executor, job, *arguments)
        try:
            await original(executor, job, *arguments)
            missing = [Path(file).name for file in job.output if not Path(file).exists()]
            fault = missing and f"It did not write {missing[0]}."
        except Exception as error:
            was_killed = not 0 <= getattr(error.__context__, "returncode", 0) <= 128
            fault = "It crashed or was killed." if was_killed else "It stopped with an error."
        if fault:
            leave_cause(job.output, next(iter(job.log), ""), fault)

    Executor.acached_or_run = forgiving


async def _refuse_unplanned(dag: Any) -> None:
    """Where a job lacks a source file, Snakemake takes its old output for one, and asks no more."""
    for job in list(dag.jobs):
        planned = {file for files in dag.dependencies[job].values() for file in files}
        for file in set(job.input) - planned:
            with suppress(MissingRuleException):  # a file that no rule makes
                await dag.update(
                    await dag.file2jobs(file), file=file
                )  # raises with what is missing


async def _no_date(job: Any) -> None:
    """An output with no date is never older than its inputs."""


def extend_dag(name: str, before: Callable | None = None, after: Callable | None = None) -> None:
    """Run coroutines around a method of Snakemake's DAG."""
    original = getattr(DAG, name)

    async def extended(dag: Any, *arguments: Any, **keywords: Any) -> None:
        try:
            if before:
                await before(dag)
            await original(dag, *arguments, **keywords)
        except InputFunctionException as error:
            if ours := re.search(r"InputError: (.+)", str(error)):  # needs no traceback
                sys.exit(f"{ERROR_MARK}{ours[1]}")
            raise
        if after:
            await after(dag, *arguments[:1])

    setattr(DAG, name, extended)
