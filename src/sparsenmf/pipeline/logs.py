"""The last line of a job's log: what the job used, or why it failed."""

import re
from pathlib import Path

ERROR_MARK = "Error: "
_USAGE = re.compile(r"Finished in (\S+) s \((\S+) s of CPU\), peak memory (\S+) MB\.")


def usage_line(wall_s: float, cpu_s: float, peak_mb: float) -> str:
    return f"Finished in {wall_s:.2f} s ({cpu_s:.2f} s of CPU), peak memory {peak_mb:.0f} MB."


def last_line(log: Path, count: int = 1) -> str:
    text = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
    return "\n".join(text.rstrip().rsplit("\n", count)[-count:])


def read_usage(log: Path) -> tuple[float, ...] | None:
    """Wall seconds, CPU seconds and peak MB, or None if the log is not of a finished job."""
    found = _USAGE.fullmatch(last_line(log))
    return tuple(map(float, found.groups())) if found else None
