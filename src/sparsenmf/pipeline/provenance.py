"""Record what made a run, and what its jobs used."""

import hashlib
import json
import os
import platform
import subprocess
from importlib import metadata
from pathlib import Path

from sparsenmf.files import write_tsv
from sparsenmf.pipeline.logs import read_usage
from sparsenmf.pipeline.reads import unfollowed
from sparsenmf.pipeline.stamps import SOURCE, Output, file_digest, files_under

_PACKAGES = (
    "av",
    "librosa",
    "llvmlite",
    "matplotlib",
    "mir_eval",
    "numba",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
    "snakemake",
    "soundfile",
)


def _commit(root: Path) -> str | None:
    """The checkout's commit, marked if its files differ from it; None outside git."""
    if not Path(root, ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", root, *arguments], text=True).strip()

    try:
        edits = git("status", "--porcelain", "--", "Snakefile", "config", "src", "workflow")
        return git("rev-parse", "HEAD") + ("-dirty" if edits else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def _checksum(path: Path) -> str:
    """A file's SHA-256, or that of a folder's names and files."""
    if not path.is_dir():
        return file_digest(path)
    content = [f"{file.relative_to(path)} {file_digest(file)}" for file in files_under(path)]
    return hashlib.sha256("\n".join(content).encode()).hexdigest()


def record(record: Output, own: list[Path], plan: dict, data: dict[str, str | None]) -> None:
    """``own`` has a file or folder for each name in ``data`` whose checksum is not known."""
    found = map(_checksum, own)
    versions = {name: metadata.version(name) for name in _PACKAGES}
    content = {
        **plan,
        "data": {name: checksum or next(found) for name, checksum in data.items()},
        "versions": {"python": platform.python_version(), **versions},
        "commit": _commit(SOURCE.parent),
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "processor": processor(),
            "cores": os.cpu_count(),
        },
    }
    record.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def resources(table: Output, logs: str) -> None:
    """One row for each finished job with a log under ``logs``, in any of its trees."""
    import pandas as pd

    def job_name(log: Path) -> str:
        parts = log.relative_to(logs).with_suffix("").parts
        return "/".join(part for part in parts if part != "logs")

    with unfollowed():  # logs go on changing, this job's own among them
        rows = [
            (job_name(log), *usage)
            for log in sorted(Path(logs).rglob("*.log"))
            if (usage := read_usage(log))
        ]
    write_tsv(pd.DataFrame(rows, columns=["job", "wall_s", "cpu_s", "peak_mb"]), table)
