"""Clear away the half-written files of killed jobs, but never those of a run that is alive."""

import fcntl
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

from sparsenmf.pipeline.stamps import stamp_path


def enter_folder(folder: Path) -> IO[str]:
    """Each run holds a shared lock on its results folder for as long as it keeps this file open."""
    path = stamp_path(folder / "running", "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.open("a+", encoding="utf-8")
    with suppress(OSError):  # another run is at work, or the file system has no locks to tell by
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for partial in list(folder.rglob(".partial-*")):
            if partial.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
            else:
                partial.unlink(missing_ok=True)
    with suppress(OSError):
        fcntl.flock(lock, fcntl.LOCK_SH)
    return lock
