"""Download a large file over an unsteady connection, and carry on where a cut one stopped."""

import fcntl
import os
import re
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from sparsenmf.errors import InputError

_WAITS = (1, 2, 4, 8)  # seconds between tries that get no further
_MOST_ASKED_SECONDS = 600  # for all the waits that a server asks for, until the file grows again
_TIMEOUT_SECONDS = 60
_PASSING = (408, 425, 429)  # with those from 500 up, answers that are worth another try
_PARTIAL_CONTENT, _PAST_THE_END = 206, 416


def download(url: str, path: Path, store: Path, advice: str) -> None:
    """Download to ``path``. If that fails, ``store`` keeps what a later call can resume."""
    with store.open("ab") as file:
        with suppress(OSError):  # some cluster file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        if not (store.exists() and _is_open_at(file, store)):
            return download(url, path, store, advice)  # another process has had it meanwhile
        transfer = _Transfer(url, file)
        try:
            transfer.run(advice)
            store.replace(path)
        except BaseException:
            if not (transfer.can_resume and store.stat().st_size):
                store.unlink()
            raise


def _is_open_at(file: BinaryIO, path: Path) -> bool:
    return os.path.samestat(os.fstat(file.fileno()), path.stat())


class _Patience:
    """The waiting that is left. A wait that the server asks for does not count as a try."""

    def __init__(self) -> None:
        self._waits, self._asked_seconds = iter(_WAITS), 0.0

    def wait(self, asked: float) -> bool:
        """Sleep until the next try, or return False if there is to be none."""
        if asked:
            seconds = max(asked, 1)
            self._asked_seconds += seconds
            if self._asked_seconds > _MOST_ASKED_SECONDS:
                return False
        elif not (seconds := next(self._waits, 0)):
            return False
        time.sleep(seconds)
        return True


class _Transfer:
    def __init__(self, url: str, file: BinaryIO) -> None:
        self.url, self.file = url, file
        self.can_resume = self.size > 0

    @property
    def size(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    def run(self, advice: str) -> None:
        patience, furthest = _Patience(), self.size
        while True:
            try:
                self._append()
                return
            except requests.RequestException as error:
                if self.can_resume and self.size > furthest:
                    patience, furthest = _Patience(), self.size
                cause, asked = _diagnose(error)
                if asked is None or not patience.wait(asked):
                    fix = "Wait for that long" if asked else "Check the network"
                    message = f"Cannot download {self.url}: {cause}. {fix}, then {advice}."
                    if self.can_resume and self.size:
                        message += f" The next run resumes after {self.size:,} bytes."
                    raise InputError(message) from error

    def _append(self) -> None:
        start = self.size
        headers = {
            "User-Agent": f"sparsenmf/{version('sparsenmf')}",
            "Accept-Encoding": "identity",  # so that ranges count the bytes of the file itself
            **({"Range": f"bytes={start}-"} if start else {}),
        }
        with requests.get(
            self.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
        ) as answer:
            if start and answer.status_code == _PAST_THE_END:
                return  # nothing is missing, or the checksum will tell
            answer.raise_for_status()
            is_part = answer.status_code == _PARTIAL_CONTENT
            self.can_resume = is_part or answer.headers.get("Accept-Ranges") == "bytes"
            first = re.match(r"bytes (\d+)-", answer.headers.get("Content-Range", ""))
            self.file.truncate(min(int(first[1]), start) if is_part and first else 0)
            for piece in answer.iter_content(1 << 14):
                self.file.write(piece)
            self.file.flush()


def _diagnose(error: requests.RequestException) -> tuple[str, float | None]:
    """The cause in words, and the seconds that the server asks for; None if no try can help."""
    answer = error.response
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut", 0
    if answer is None:
        return f"the server could not be reached ({type(error).__name__})", 0
    cause = f"the server answered {answer.status_code} {answer.reason}"
    with suppress(KeyError, InvalidHeader, ValueError, OverflowError):  # absent or unreadable
        asked = Retry().parse_retry_after(answer.headers["Retry-After"])
        return f"{cause}, and asks for a wait of {asked:,.0f} s", asked
    return cause, 0 if answer.status_code in _PASSING or answer.status_code >= 500 else None
