"""Let a run go on without a solver: its failed job leaves the cause in place of each output.

Such a job gets no stamp, so the next run tries it again.
"""

from collections.abc import Iterable
from pathlib import Path

from sparsenmf.errors import InputError
from sparsenmf.pipeline.logs import ERROR_MARK, last_line

_LONGEST_CAUSE = 600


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
