"""Record what made a run, and what its jobs used."""

import json
import os
import platform
import subprocess
from importlib import metadata
from pathlib import Path

from sparsenmf.files import atomic_path, write_tsv
from sparsenmf.pipeline.logs import read_usage

_PACKAGES = (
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


def _commit(root: str) -> str | None:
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


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def record(record: Path, root: str, plan: str) -> None:
    """``plan`` is JSON text, which keeps the config's order."""
    versions = {name: metadata.version(name) for name in _PACKAGES}
    content = {
        **json.loads(plan),
        "versions": {"python": platform.python_version(), **versions},
        "commit": _commit(root),
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "processor": _processor(),
            "cores": os.cpu_count(),
        },
    }
    with atomic_path(record) as partial:
        partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def resources(measurements: list[Path], table: Path, logs: str) -> None:
    """One row for each finished job with a log under ``logs``."""
    import pandas as pd

    rows = [
        (log.relative_to(logs).with_suffix("").as_posix(), *usage)
        for log in sorted(Path(logs).rglob("*.log"))
        if (usage := read_usage(log))
    ]
    write_tsv(pd.DataFrame(rows, columns=["job", "wall_s", "cpu_s", "peak_mb"]), table)
