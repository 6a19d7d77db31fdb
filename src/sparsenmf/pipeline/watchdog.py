"""End a run's jobs when Snakemake dies, even by SIGKILL.

Every process that the run starts inherits a mark in its environment. The watchdog waits on a pipe
that closes when Snakemake does, and then kills whatever bears the mark.
"""

import os
import subprocess
import sys
from contextlib import suppress
from uuid import uuid4

_MARK = "SPARSENMF_RUN"


def start() -> subprocess.Popen:
    """Keep the returned process: dropping it closes the pipe."""
    mark, nowhere = uuid4().hex, subprocess.DEVNULL
    command = [sys.executable, "-P", __file__, mark]
    watchdog = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
    )
    os.environ[_MARK] = mark
    return watchdog


def _kill_marked(mark: str) -> int:
    import psutil

    killed = 0
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(_MARK) == mark:
                process.kill()
                killed += 1
    return killed


if __name__ == "__main__":
    sys.stdin.read()
    for _ in range(100):  # a shell may start its command while the first sweep runs
        if not _kill_marked(sys.argv[1]):
            break
