"""The last line of a job's log: what the job used, or why it failed."""

import re
from collections.abc import Iterable
from pathlib import Path

ERROR_MARK = "Error: "
_USAGE = re.compile(r"Finished in (\S+) s \((\S+) s of CPU\), peak memory (\S+) MB\.")
_MOST_CAUSES = 5


def usage_line(wall_s: float, cpu_s: float, peak_mb: float) -> str:
    return f"Finished in {wall_s:.2f} s ({cpu_s:.2f} s of CPU), peak memory {peak_mb:.0f} MB."


def _last_line(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.is_file() else []
    return lines[-1] if lines else ""


def read_usage(log: Path) -> tuple[float, ...] | None:
    """Wall seconds, CPU seconds and peak MB, or None if the log is not of a finished job."""
    found = _USAGE.fullmatch(_last_line(log))
    return tuple(map(float, found.groups())) if found else None


def failed_logs(snakemake_log: str) -> list[Path]:
    """The logs of the jobs that Snakemake's own log reports as failed."""
    found = re.findall(r"^\s+log: (.+) \(check log file\(s\)", snakemake_log, flags=re.MULTILINE)
    return [Path(log) for log in dict.fromkeys(found)]


def failure_summary(logs: Iterable[Path]) -> str:
    """Each distinct cause once, so that it is the last thing on the screen."""
    causes: dict[str, list[Path]] = {}
    for log in logs:
        line = _last_line(log)
        cause = line if line.startswith(ERROR_MARK) else f"A job failed. Its log ends: {line!r}"
        causes.setdefault(cause, []).append(log)
    lines = []
    for cause, sources in list(causes.items())[:_MOST_CAUSES]:
        others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        lines.append(f"{cause}\n  (from {sources[0]}{others})")
    if len(causes) > _MOST_CAUSES:
        lines.append(f"{len(causes) - _MOST_CAUSES} more causes are in the logs named above.")
    return "\n".join(lines)
