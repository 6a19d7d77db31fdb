# The checked settings, and the helpers that every rule uses.

import json
import os
import shlex
import sys
import time
from math import ceil

STARTED = time.monotonic()
ROOT = os.path.relpath(workflow.basedir)
SOURCE = Path(workflow.basedir, "src").absolute()
# This checkout's code, whichever copy of the package is installed.
sys.path.insert(0, str(SOURCE))

from sparsenmf.errors import InputError
from sparsenmf.pipeline import logs as job_logs
from sparsenmf.pipeline.plan.fingerprint import Sources
from sparsenmf.pipeline.plan.run import make_plan

try:
    PLAN = make_plan(config, Path(ROOT))
except (InputError, OSError) as error:
    sys.exit(f"{job_logs.ERROR_MARK}{error}")

SETTINGS = PLAN.base.settings
PAPERS = PLAN.papers
EDITIONS = PLAN.editions
DEMO = "demo" in EDITIONS.values()
RUN = PLAN.base.tree
OUT = PLAN.out
RUN_JSON = f"{OUT}/run.json"
RESOURCES = f"{OUT}/resources.tsv"
RECORDINGS = PLAN.recordings.pieces
ISOLATED = PLAN.recordings.isolated
FROM_NOTHING = not Path(RUN).exists()
BEYOND_TABLES = []
ENVIRONMENT = str(Path(workflow.basedir, "environment.yml"))
ADDED_RULES = [
    *sorted(Path(workflow.basedir, "workflow", "solvers").glob("[!._]*.smk")),
    *sorted(Path(workflow.basedir, "workflow", "rules").glob("beyond_*.smk")),
]

# A rule's `job` is what Snakemake compares between runs. Its `launch` takes input and output,
# so Snakemake leaves it out, and the interpreter's or the mirror's place may change freely.
RUN_JOB = "{params.launch} <<< {params.job:q} > {log:q} 2>&1"
THREAD_LIMITS = ("MKL", "NUMBA", "OMP", "OPENBLAS")
job = Sources(SOURCE).job


def launch_with(one_thread=False, **untracked):
    """A `launch` that also passes keywords whose change should rerun nothing."""

    def command(wildcards, input, output, threads):
        count = 1 if one_thread else threads
        search = os.pathsep.join(filter(None, [str(SOURCE), os.environ.get("PYTHONPATH")]))
        words = ["env", f"PYTHONPATH={search}", f"VECLIB_MAXIMUM_THREADS={count}"]
        words += [f"{library}_NUM_THREADS={count}" for library in THREAD_LIMITS]
        words += [sys.executable, "-P", "-u", "-m", "sparsenmf.pipeline"]
        places = {
            name: Path(files) if isinstance(files, str) else list(map(Path, files))
            for name, files in (*input.items(), *output.items())
        }
        for name, value in untracked.items():
            places[name] = value(wildcards) if callable(value) else value
        for name, value in places.items():
            if isinstance(value, Path):
                words.append(f"{name}={value}")
            elif value and isinstance(value, list) and isinstance(value[0], Path):
                words += [f"{name}+={file}" for file in value]
            else:
                words.append(f"{name}:={json.dumps(value)}")
        return shlex.join(words)

    return command


launch = launch_with()


def scaled(base, per_input_mb, weight=None, files=None):
    """A resource that grows with the size of a job's input, times `weight(wildcards)`.

    `files(wildcards)` stands for the input where a job may read a user's own files.
    """

    def amount(wildcards, input, attempt):
        factor = per_input_mb * (weight(wildcards) if weight else 1)
        read = files(wildcards) if files else input
        size_mb = sum(os.path.getsize(file) for file in read if os.path.isfile(file)) / 1e6
        return ceil(attempt * (base + factor * size_mb))

    return amount


memory = minutes = scaled


def shipped(path):
    """A file of the checkout, named so that moving the checkout reruns nothing."""
    return str(Path(ROOT, path))


def any_of(names):
    """A wildcard constraint that matches exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def solver_options(name):
    """A solver's configured options, whether or not this run lists it."""
    return PLAN.solver(name).options


def prepare_run():
    if workflow.local_exec:
        # Snakemake's limiter polls once a second for every job that has ended, which soon takes
        # most of a core. No option turns it off, and only a cluster needs it.
        workflow.scheduler.job_rate_limiter = None
    for partial in Path(RUN).rglob(".partial-*.*"):  # left by jobs that were killed
        partial.unlink(missing_ok=True)
    for notice in PLAN.notices:
        logger.warning(notice)
    if "sensitivity" in workflow.dag_settings.targets and (idle := PLAN.idle_variants()):
        logger.warning(f"Leaving out variants that change no cell of this run: {', '.join(idle)}.")


def report_success():
    if FROM_NOTHING and set(workflow.dag_settings.targets) <= {"all"}:
        usage = {"wall_s": round(time.monotonic() - STARTED), "cores": workflow.cores}
        Path(OUT, "usage.json").write_text(json.dumps(usage), encoding="utf-8")
    demo = " This is a demo on stand-in data, and says nothing about the papers." if DEMO else ""
    print(f"The results are in {OUT}.{demo}", file=sys.stderr)


def report_failures(snakemake_logs):
    """End with the causes, which would otherwise lie far up among the other jobs' messages."""
    files = [snakemake_logs] if isinstance(snakemake_logs, str) else snakemake_logs
    failed = job_logs.failed_logs("".join(Path(file).read_text("utf-8") for file in files))
    print(job_logs.failure_summary(failed), file=sys.stderr)
    listed = [name for names in PLAN.base.names.values() for name in names]
    blamed = [{*log.with_suffix("").parts} & {*listed} for log in failed]
    others = [name for name in listed if not any(name in names for names in blamed)]
    if failed and all(blamed) and others:
        hint = f"For tables of the other solvers, add: --config solvers={','.join(others)}"
        print(hint, file=sys.stderr)
