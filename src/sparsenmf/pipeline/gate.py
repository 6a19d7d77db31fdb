"""Make Snakemake go by the stamps: when it plans, when a job ends, and when the run ends.

Snakemake has no public way to replace its rerun triggers, so this file alone reaches inside it.
pyproject.toml caps its version, and tests/workflow checks the behaviour that results.

A gate acts on this workflow's jobs only. Another workflow that takes it in as a module keeps
Snakemake's own ways for its rules.
"""

import json
import logging
import re
import shlex
import sys
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple, NoReturn

from snakemake.exceptions import (
    InputFunctionException,
    MissingOutputException,
    MissingRuleException,
    WorkflowError,
)
from snakemake.executors.local import Executor
from snakemake.io import is_flagged
from snakemake.jobs import JobFactory, Reason
from snakemake.logging import logger
from snakemake.settings.enums import Quietness, RerunTrigger
from snakemake.shell import shell
from snakemake_interface_logger_plugins.common import LogEvent

from sparsenmf.pipeline.console import Console, Failure
from sparsenmf.pipeline.failures import cause_in, disk_fault, leave_cause
from sparsenmf.pipeline.ledger import Ledger, Recipe
from sparsenmf.pipeline.logs import ERROR_MARK
from sparsenmf.pipeline.reads import Reads, place_name
from sparsenmf.pipeline.stamps import SOURCE, DataPath, read_json, stamp_path
from sparsenmf.pipeline.targets import DATA

JOB_COMMAND = "sparsenmf-job"
# Fields of a command that a stamp has in another form, or that do not change the result.
_JOB_FIELDS = {"input", "output", "params", "wildcards", "log", "threads", "resources"}
_JOB_FIELDS |= {"jobid", "name", "rule", "rulename", "bench_iteration"}
# What Snakemake concludes from its own records.
_FROM_RECORDS = {
    *("code_changed", "input_changed", "params_changed", "software_stack_changed"),
    *("no_metadata", "outdated_metadata"),
}
_AGAIN = "Run the same command again."
_NOTHING_TO_DO = "Nothing to be done"
# Snakemake's long accounts of a failed job, which the summary replaces.
_FAILURE_NOISE = (
    "RuleException",
    "MissingOutputException",
    "Exiting because a job execution failed",
    "WorkflowError:\nAt least one job",
    "Removing output files of failed job",
    "Job failed, going on",
)


class Hooks(NamedTuple):
    """Snakemake skips a module's `onstart`, `onsuccess` and `onerror`, so the gate calls these."""

    notices: Callable[[], list[str]]
    start: Callable[[], None]
    succeed: Callable[[], None]
    fail: Callable[[list[str]], None]
    idle: Callable[[], None]


def stop(message: object) -> NoReturn:
    sys.exit(f"{ERROR_MARK}{message}")


def _around(owner: Any, method: str, wrapper: Callable) -> None:
    """Call ``wrapper`` in the method's place, with the method as its first argument."""
    setattr(owner, method, partial(wrapper, getattr(owner, method)))


class Gate:
    """Make one while the Snakefile is read. ``python`` is the interpreter that runs the jobs."""

    hooks: Hooks

    def __init__(self, workflow: Any, python: str, pins: Mapping[str, str] | None) -> None:
        # The files of targets that `all` never makes, but shows while they are current.
        self.on_request: dict[str, list[str]] = {}
        self.current: set[str] = set()  # those of the targets that need no job
        self.targets: set[str] = set()  # what the command asks for, by this workflow's own names
        self.not_its_own: dict[str, list[str]] = {}  # as targets.others_of gives it
        self.options_of: Callable[[Any], Mapping[str, Any]] = lambda wildcards: {}
        self.console = Console()
        self.is_module = not workflow.modifier.is_main_snakefile()
        self._workflow, self._module = workflow, workflow.modifier
        self._python, self._pins = python, pins
        self._solver_files: dict[str, dict[str, str]] = {}  # digests of what defines each rule
        self._rereads: set[str] = set()  # the outputs of the jobs that forcing `data` checks
        self._vouched: dict[Any, Recipe] = {}
        self._faults: dict[Any, str] = {}
        self._disk_faults: dict[Any, str] = {}
        if self._module.path_modifier.replace_prefix("results/") != "results/":
            stop(
                "sparsenmf cannot be a module with a `prefix`. Leave that out, and name its folder "
                "under results/ with the setting `run`."
            )
        _around(workflow, "_prepare_dag", self._prepare)

    @property
    def cores(self) -> int:
        return int(self._workflow.cores)

    @property
    def runs_jobs_here(self) -> bool:
        """Known only once the run starts: while the Snakefile is read, every run looks local."""
        return bool(self._workflow.local_exec)

    @contextmanager
    def reading_solver_rule(self, file: Path) -> Iterator[None]:
        """What Snakemake reads in this block goes into the stamps of the rules defined there."""
        workflow, included = self._workflow, []

        def include(original: Callable, snakefile: Any, *arguments: Any, **keywords: Any) -> None:
            # Snakemake may take it from its cache, or skip it if another solver included it.
            included.append(Path(str(workflow.current_basedir), str(snakefile)))
            reads.note(included[-1])
            original(snakefile, *arguments, **keywords)

        with Reads() as reads:
            reads.leave_out([workflow.source_cache_path, workflow.sourcecache.runtime_cache_path])
            _around(workflow, "include", include)
            yield
            del workflow.include
        files = reads.digests()
        for earlier in self._solver_files.values():
            # What an earlier solver loaded is not read again, so this one may be using it unseen.
            shares = earlier.keys() & set(map(place_name, included))
            files |= {name: its for name, its in earlier.items() if shares or name.endswith(".py")}
        self._solver_files[file.stem] = files

    def forgive_failures(self, experiments: Collection[str]) -> None:
        """A job whose wildcard `paper` is one of these fails without stopping the jobs after it.

        A result that cannot be written still stops them.
        """
        original = Executor.acached_or_run

        async def forgiving(executor: Any, job: Any, *arguments: Any) -> None:
            if not self._owns(job) or job.wildcards.get("paper") not in experiments:
                return await original(executor, job, *arguments)
            status, log = 0, next(iter(job.log), "")
            try:
                await original(executor, job, *arguments)
                fault = _unwritten(job)
            except Exception as error:
                status = getattr(error.__context__, "returncode", 0)
                was_killed = not 0 <= status <= 128
                fault = "It crashed or was killed." if was_killed else "It stopped with an error."
            if fault and (cause := disk_fault(job.output, log, status)):
                self._disk_faults[job] = cause
                raise WorkflowError(cause)
            if fault:
                leave_cause(job.output, log, fault)

        Executor.acached_or_run = forgiving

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

    def _owns(self, job: Any) -> bool:
        return not job.is_group() and job.rule.module_globals is self._module.globals

    def _is_stamped(self, job: Any) -> bool:
        return self._owns(job) and bool(job.output) and not job.rule.norun

    def _rule(self, name: str) -> Any:
        """One of this workflow's rules, which another may have renamed or left out."""
        name = self._module.avail_rulename(name)
        return self._workflow.get_rule(name) if self._workflow.is_rule(name) else None

    def _defining_solver(self, job: Any) -> str | None:
        """The solver in whose file, or in a file that it includes, the job's rule stands."""
        file = place_name(job.rule.snakefile)
        return next((name for name, files in self._solver_files.items() if file in files), None)

    def _recipe(self, job: Any) -> Recipe:
        recipe, solver = _recipe(job, self.options_of(job.wildcards)), self._defining_solver(job)
        return recipe._replace(rule_files=self._solver_files[solver]) if solver else recipe

    # Taking hold of a run

    def _prepare(self, prepare: Callable, *arguments: Any, **keywords: Any) -> None:
        """By now every Snakefile is read, so no other can undo what is set here."""
        prepare(*arguments, **keywords)
        workflow, dag = self._workflow, self._workflow.dag
        # In a rule, the job command runs this checkout's code, whichever copy is installed.
        source, python = shlex.quote(str(SOURCE)), shlex.quote(self._python)
        shell._process_prefix = shell._get_process_prefix(shell.get_executable()) + (
            f"{JOB_COMMAND}() {{ PYTHONPATH={source}${{PYTHONPATH:+:$PYTHONPATH}} "
            f'{python} -P -u -m sparsenmf.pipeline "$@"; }}; '
        )
        _around(dag, "check_output_mtime", self._check_dates)
        if workflow.is_main_process:
            _around(dag, "init", self._build)
            _around(dag, "update_needrun", self._plan)
            _around(dag, "check_and_touch_output", self._accept)
            _around(dag, "summary", self._summary)
            _around(dag, "get_outputs_with_changes", self._list_changes)
            _around(workflow, "_onstart", self._start)
            _around(workflow, "_onsuccess", self._succeed)
            _around(workflow, "_onerror", self._fail)

    def _has_jobs(self) -> bool:
        return any(map(self._owns, self._workflow.dag.jobs))

    def _start(self, onstart: Callable, logs: list[str]) -> None:
        if self.runs_jobs_here:
            # Snakemake's limiter polls once a second for every job that has ended, which soon
            # takes most of a core. No option turns it off, and only a cluster needs it.
            self._workflow.scheduler.job_rate_limiter = None
        if self._has_jobs():
            self.hooks.start()
        onstart(logs)

    def _succeed(self, onsuccess: Callable, logs: list[str]) -> None:
        if self._has_jobs():
            self.hooks.succeed()
        onsuccess(logs)

    def _fail(self, onerror: Callable, logs: list[str]) -> None:
        onerror(logs)
        self.hooks.fail(logs)

    # Planning

    async def _build(self, init: Callable, *arguments: Any, **keywords: Any) -> None:
        dag = self._workflow.dag
        self._ledger = Ledger(not self._workflow.dryrun, self._pins)
        try:
            await self._spread_over_own_jobs(dag)
            await self._find_current(dag)
            names = {self._rule(name): name for name in self.not_its_own}
            self.targets = {names.get(rule, f"rule {rule.name}") for rule in dag.targetrules}
            self.targets |= dag.targetfiles
            # The report's inputs depend on both, so the jobs that were made so far will not do.
            dag.job_cache, dag.job_factory = {}, JobFactory()
            self._listen()
            await init(*arguments, **keywords)
            await self._refuse_unplanned(dag)
        except InputFunctionException as error:
            # Snakemake keeps only the text of the error. One of ours needs no traceback.
            if ours := re.search(r"InputError: (.+)", str(error)):
                stop(ours[1])
            raise
        self._refuse_to_skip(dag)

    async def _jobs_behind(self, files: Iterable[str], seen: set[Any]) -> AsyncIterator[Any]:
        """The jobs that make these files, and all that they need, whether in the plan or not."""
        for file in files:
            with suppress(MissingRuleException):  # a file that no rule makes
                job, *_ = await self._workflow.dag.file2jobs(file)
                if job not in seen:
                    seen.add(job)
                    yield job
                    async for earlier in self._jobs_behind(job.input, seen):
                        yield earlier

    async def _jobs_of(self, targets: Iterable[str]) -> set[Any]:
        jobs: set[Any] = set()
        for target in targets:
            with suppress(InputFunctionException):  # if it is asked for, planning will say why
                if (files := self.on_request.get(target)) is None:
                    job = (rule := self._rule(target)) and await self._workflow.dag.rule2job(rule)
                    files = (job.output or job.input) if job else []
                async for _ in self._jobs_behind(files, jobs):
                    pass
        return jobs

    async def _spread_over_own_jobs(self, dag: Any) -> None:
        """A target's rule only gathers files, so forcing or omitting it alone would do nothing."""
        for target, others in self.not_its_own.items():
            rule = self._rule(target)
            is_forced = rule in dag.forcerules and not self._workflow.dag_settings.forceall
            is_omitted = rule and rule.name in dag.omitrules
            if not (is_forced or is_omitted):
                continue
            jobs = await self._jobs_of([target]) - await self._jobs_of(others)
            jobs = set(filter(self._owns, jobs))
            if is_omitted:
                dag.omitfiles.update(file for job in jobs for file in job.output)
            elif target == DATA:
                self._rereads = {file for job in jobs for file in job.output}
            else:  # a download is never fetched again while it has its checksum
                made = (job for job in jobs if not job.params.get("checksum"))
                dag.forcefiles.update(file for job in made for file in job.output)

    async def _find_current(self, dag: Any) -> None:
        current = set()
        for target, files in self.on_request.items():
            if files and all(Path(file).exists() for file in files):
                async for job in self._jobs_behind(files, set()):
                    is_forced = job.rule in dag.forcerules or dag.forcefiles & set(job.output)
                    if is_forced or (self._is_stamped(job) and self._fault(self._recipe(job))):
                        break
                else:
                    current.add(target)
        self.current = current

    def _fault(self, recipe: Recipe) -> str | None:
        return self._ledger.fault(recipe, reread=recipe.key in self._rereads)

    async def _plan(self, update_needrun: Callable, *arguments: Any, **keywords: Any) -> None:
        dag = self._workflow.dag
        jobs = (job for level in dag.toposorted() for job in level if not dag.finished(job))
        faults = self._faults
        faults.clear()
        for job in filter(self._is_stamped, jobs):
            recipe = self._recipe(job)
            self._ledger.expect(recipe.inputs)
            if faults.keys() & dag.job_dependencies(job) and Path(recipe.key).exists():
                faults[job] = "an input is made again"
            elif fault := self._fault(recipe):
                faults[job] = fault
            else:
                self._vouched[job] = recipe
            dag._reason[job] = _StampReason(faults.get(job))
        if self._rereads:
            good = self._rereads & {file for job in self._vouched for file in job.output}
            logger.warning(f"Checksums hold for {len(good)} of {len(self._rereads)} data files.")
            self._rereads = set()
        await update_needrun(*arguments, **keywords)

    async def _refuse_unplanned(self, dag: Any) -> None:
        """Where a job lacks a source file, Snakemake takes its old output for one, and goes on."""
        for job in list(filter(self._owns, dag.jobs)):
            planned = {file for files in dag.dependencies[job].values() for file in files}
            for file in set(job.input) - planned:
                with suppress(MissingRuleException):  # a file that no rule makes
                    await dag.update(await dag.file2jobs(file), file=file)  # names what is missing

    def _refuse_to_skip(self, dag: Any) -> None:
        """Both options would keep a result that its stamp rejects."""
        is_narrowed = set(self._workflow.rerun_triggers) != set(RerunTrigger.all())
        if not (self._workflow.touch or is_narrowed):
            return
        option = "--touch" if self._workflow.touch else "--rerun-triggers"
        asked_for = set(dag.bfs(dag.dependencies, *dag.targetjobs))
        for job, fault in self._faults.items():
            if job in asked_for and (self._workflow.touch or Path(job.output[0]).exists()):
                stop(
                    f"{option} has no say here, since results go by their stamps, and "
                    f"{job.output[0]} must be made again ({fault}). Leave it out. --dry-run shows "
                    "all that would run, and a target or --until runs less."
                )

    # Answering questions about the plan

    async def _summary(self, summary: Callable, detailed: bool = False) -> AsyncIterator[str]:
        """The status of each file as its stamp has it."""
        dag = self._workflow.dag
        dag.cleanup()  # as a run does, for --until
        status = {
            str(file): self._faults.get(job, "ok")
            for job in filter(self._is_stamped, dag.jobs)
            for file in job.output
            if Path(file).exists()
        }
        async for line in summary(detailed):
            *columns, old, plan = line.split("\t")
            yield "\t".join([*columns, status.get(columns[0], old), plan])

    async def _list_changes(self, list_changes: Callable, *arguments: Any, **keywords: Any) -> Any:
        if self._has_jobs():
            stop(
                "--list-changes reads Snakemake's records, and these results go by their stamps. "
                "Use --summary or --dry-run, which say what changed."
            )
        return await list_changes(*arguments, **keywords)

    # The end of a job

    async def _check_dates(self, check: Callable, job: Any, *arguments: Any) -> None:
        """Snakemake fails a job whose input is dated later than now."""
        if not self._owns(job):
            await check(job, *arguments)

    async def _accept(self, check: Callable, job: Any, *arguments: Any, **keywords: Any) -> None:
        try:
            await check(job, *arguments, **keywords)
        except MissingOutputException:
            self._note_failure(job, job.log, _unwritten(job))
            raise
        self._ledger.expect(_lasting(job.output))
        if not self._is_stamped(job) or self._workflow.touch:
            return
        recipe, receipt = self._recipe(job), None
        if Path(recipe.key).is_file() and cause_in(recipe.key):
            return
        if _uses_runner(job):
            receipt = read_json(path := stamp_path(recipe.key, "receipt")) or {}
            path.unlink(missing_ok=True)
        if fault := self._ledger.accept(recipe, receipt):
            cause = f"A result was discarded ({fault}). {_AGAIN}"
            for log in job.log[:1]:
                with Path(log).open("a", encoding="utf-8") as file:
                    print(f"{ERROR_MARK}{cause}", file=file)
            self._note_failure(job, job.log, None if job.log else cause)
            raise WorkflowError(f"The result of {job.rule.name} was discarded ({fault}).")
        self._vouched[job] = recipe

    # What a person sees. Snakemake's own file in .snakemake/log stays complete.

    def _listen(self) -> None:
        workflow, output = self._workflow, self._workflow.output_settings
        is_chosen = (
            output.verbose or output.printshellcmds or {*(output.quiet or ())} - {Quietness.HOST}
        )
        runs_jobs = workflow.executor_plugin and not workflow.dryrun  # --unlock has no executor
        self._is_brief = bool(runs_jobs and not is_chosen and not self.is_module)
        for handler in logger.handlers:
            if self._is_brief and handler.name == "DefaultStreamHandler":
                handler.addFilter(_is_worth_showing)
        logger.addHandler(_Listener(self._hear))
        for notice in self.hooks.notices():
            logger.warning(notice)

    def _hear(self, record: Any) -> None:
        event, dag = getattr(record, "event", None), self._workflow.dag
        if event == LogEvent.JOB_ERROR:
            for job in [job for job in dag.needrun_jobs() if dag.jobid(job) == record.jobid]:
                self._note_failure(job, record.log)
        elif event == LogEvent.JOB_FINISHED:
            self.console.failed.pop(record.job_id, None)  # it succeeded when tried again
        elif event == LogEvent.PROGRESS and self._is_brief:
            self.console.advance(record.done, record.total)
        elif self._is_brief and str(record.msg).startswith(_NOTHING_TO_DO):
            self.hooks.idle()

    def _note_failure(self, job: Any, logs: Iterable[str], cause: str | None = None) -> None:
        if self._owns(job):
            solver = job.wildcards.get("solver", self._defining_solver(job))
            if job in self._disk_faults:
                solver, cause = None, self._disk_faults[job]
            failure = Failure(job.rule.name, list(map(Path, logs)), solver, cause)
            self.console.failed[job.jobid] = failure
            if self._is_brief:
                self.console.announce(failure)


class _Listener(logging.Handler):
    def __init__(self, hear: Callable[[logging.LogRecord], None]) -> None:
        super().__init__()
        self._hear = hear

    def emit(self, record: logging.LogRecord) -> None:
        self._hear(record)


def _is_worth_showing(record: logging.LogRecord) -> bool:
    event, message = getattr(record, "event", None), str(record.msg)
    if record.levelno < logging.WARNING:
        return event == LogEvent.RUN_INFO or message.startswith(_NOTHING_TO_DO)
    return event != LogEvent.JOB_ERROR and not message.startswith(_FAILURE_NOISE)


class _StampReason(Reason):
    """Runs a job for its stamp's fault, worded as `kind: detail`, and for no date or record."""

    def __init__(self, fault: str | None) -> None:
        super().__init__()
        self.fault = fault

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, False if name in _FROM_RECORDS else value)

    @property
    def updated_input(self) -> set[str]:
        return set()

    def __bool__(self) -> bool:
        return bool(self.fault and not self.finished) or super().__bool__()

    def get_names(self) -> Iterable[str]:
        return [self.fault.partition(":")[0]] if self.fault else super().get_names()

    def __str__(self) -> str:
        return self.fault or super().__str__()


def _unwritten(job: Any) -> str | None:
    missing = [Path(file).name for file in job.output if not Path(file).exists()]
    return f"It did not write {missing[0]}." if missing else None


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


def _surroundings(job: Any) -> dict[str, Any]:
    """What else shapes another program's job: its software, and the globals in its command."""
    fields = (field for _, field, *_ in Formatter().parse(job.rule.shellcmd or "") if field)
    others = (field for field in fields if re.split(r"\W", field)[0] not in _JOB_FIELDS)
    software = {"software": job.dag.workflow.persistence._software_stack_hash(job)}
    values = {}
    for field in others:
        with suppress(LookupError, AttributeError):  # Snakemake names it when the job starts
            values[field] = Formatter().get_field(field, (), job.rule.module_globals)[0]
    return software | values


def _uses_runner(job: Any) -> bool:
    return JOB_COMMAND in (job.rule.shellcmd or "")
