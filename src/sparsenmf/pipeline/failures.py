"""Let a run go on without a solver: its failed job leaves the cause in place of each output.

Such a job gets no stamp, so the next run tries it again.
"""

import errno
import os
import signal
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from sparsenmf.errors import InputError
from sparsenmf.pipeline.logs import ERROR_MARK, last_line

_LONGEST_CAUSE = 600
_DISK_FAULTS = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)]
_PROBE_BYTES, _LAST_LINES = 2**16, 5


def disk_fault(outputs: Sequence[str], log: str, status: int) -> str | None:
    """Why a failed job could not write its result, which is no fault of its solver.

    Another program may fail without a word, and a full disk takes no log, so this tries a write.
    """
    folder = Path(outputs[0]).parent
    ending = last_line(Path(log), _LAST_LINES)
    fault = next((text for text in _DISK_FAULTS if text in ending), None)
    if status in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
        fault = os.strerror(errno.EFBIG)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        fault = fault or error.strerror
    return fault and f"Cannot write to {folder}: {fault}. Put that right, and run it again."


def leave_cause(outputs: Iterable[str], log: str, fallback: str) -> None:
    line = last_line(Path(log))
    cause = line.removeprefix(ERROR_MARK)
    if line == cause:
        is_telling = line and "sparsenmf.pipeline" not in line  # else the shell reports a signal
        ending = f", which ends: {line.strip()}" if is_telling else "."
        cause = f"{fallback} See {log}{ending}"
    for output in outputs:
        Path(output).write_text(ERROR_MARK + cause[:_LONGEST_CAUSE], encoding="utf-8")


def cause_in(path: str | Path) -> str | None:
    """Why the job behind a file failed, if it did."""
    with Path(path).open("rb") as file:
        is_cause = file.read(len(ERROR_MARK)) == ERROR_MARK.encode()
        return file.read().decode() if is_cause else None


def pass_on_failure(paths: Iterable[Path]) -> None:
    if cause := next(filter(None, map(cause_in, paths)), None):
        raise InputError(cause)
