"""Run Snakemake in a fork of a process that has imported it, which is most of a short run's time.

This module must not import sparsenmf: each run takes it from a checkout of its own.
"""

import atexit
import multiprocessing
import os
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["snakemake.cli", "snakemake_executor_plugin_slurm", "jsonschema", "numba", "pytest"]
)


def _main(arguments, folder, environment, output):
    from snakemake.cli import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = ["snakemake", *arguments]
    sys.stdout.reconfigure(line_buffering=True)
    with Path(output).open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # a fork would skip them


def run_snakemake(arguments, folder, env=None):
    """Its exit status, and what it printed."""
    with NamedTemporaryFile("r") as output:
        environment = dict(env or os.environ)
        process = _FORKS.Process(target=_main, args=(arguments, folder, environment, output.name))
        process.start()
        try:
            process.join(timeout=900)
        finally:
            if process.is_alive():
                os.killpg(process.pid, 9)
        return process.exitcode, output.read()
