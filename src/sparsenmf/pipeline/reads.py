"""Follow the files that Python code reads and the names that it imports.

Installed packages count by their versions, and caches and system files not at all.
"""

import hashlib
import json
import os
import site
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import SourceFileLoader, all_suffixes
from pathlib import Path
from tempfile import TemporaryFile
from types import CodeType
from typing import Any

from sparsenmf.pipeline.stamps import SOURCE, file_digest, file_status

_CHECKOUT = SOURCE.parent
_SYSTEM = ("/etc", "/lib", "/lib64", "/proc", "/sys", "/Library", "/System", "/var/cache")
_PREFIXES = ("/usr", "/usr/local", sys.prefix, sys.base_prefix)
_CACHES = ("~/.cache", "~/.cupy", "~/.matplotlib", "~/Library/Caches")
_CACHE_VARIABLES = ("CUPY_CACHE_DIR", "MPLCONFIGDIR", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_METADATA_FOLDERS = (".dist-info", ".egg-info")
_NEW_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn")  # audit events
_CLOCK_TICK_NS = 10**7  # a file's date can lag the clock by this much

_listening: list["Reads"] = []
_get_cached_code = SourceFileLoader.get_code


def place_name(path: str | Path) -> str:
    """A file's name in a stamp, which stays when the checkout or the working folder moves."""
    path = Path(path).absolute()
    if path.is_relative_to(_CHECKOUT):
        return path.relative_to(_CHECKOUT).as_posix()
    if path.is_relative_to(_working_folder()):
        return f"./{path.relative_to(_working_folder()).as_posix()}"
    return str(path)


def place_path(name: str) -> Path:
    return (_working_folder() if name.startswith("./") else _CHECKOUT) / name


def digest_if_present(path: Path) -> str:
    """A file that a job looked for in vain counts too, with an empty digest."""
    with suppress(OSError):
        if path.is_file():
            return file_digest(path)
    return ""


def is_followed(path: str | Path, more: Mapping[Path, bool] | None = None) -> bool:
    """The nearest known folder decides, since a checkout can hold a venv or lie in a cache."""
    parts = Path(path).parts
    if "__pycache__" in parts or _PACKAGE_FOLDERS.intersection(parts):
        return False
    if any(part.endswith(_METADATA_FOLDERS) for part in parts):
        return False
    real = Path(os.path.realpath(path))
    for place in (real, *real.parents):
        for known in (more or {}, _known_folders()):
            if place in known:
                return known[place]
    return True


@cache
def _working_folder() -> Path:
    return Path.cwd()  # a solver may change it later


@cache
def _known_folders() -> dict[Path, bool]:
    folders = [
        *_SYSTEM,
        *(f"{prefix}/{name}" for prefix in _PREFIXES for name in ("lib", "lib64", "share")),
        *map(os.path.expanduser, _CACHES),
        *filter(None, map(os.environ.get, _CACHE_VARIABLES)),
        *site.getsitepackages(),
        sysconfig.get_path("stdlib"),
    ]
    left_out = {Path(os.path.realpath(folder)): False for folder in folders}
    return left_out | {_CHECKOUT: True, _working_folder(): True}


@contextmanager
def unfollowed() -> Iterator[None]:
    """What is read in this block stays out of the stamp."""
    paused, _listening[:] = list(_listening), []
    try:
        yield
    finally:
        _listening[:] = paused


class Reads:
    """Within its `with` block, notes each followed file and each top-level name imported."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._program_started_ns: int | None = None
        self._first_path = list(sys.path)
        self._left_out: dict[Path, bool] = {}
        self._modules: dict[Path, str] = {}  # the digest of the very bytes that were compiled
        self._opened: dict[Path, tuple[str, list[int] | None]] = {}  # digest and status, at first
        self._written: set[Path] = set()
        self._sought: set[str] = set()

    def __enter__(self) -> "Reads":
        _install_hooks()
        self._from_workers = TemporaryFile("ab+", buffering=0)  # forked processes report here
        _listening.append(self)
        sys.meta_path.insert(0, self)
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        _listening.remove(self)
        self._hear_workers()
        self._from_workers.close()

    def leave_out(self, paths: Iterable[str | Path]) -> None:
        self._left_out |= {Path(os.path.realpath(path)): False for path in paths}

    def add_loaded(self, package: str) -> None:
        """Count the modules of a package that were loaded before the block began."""
        for module in list(sys.modules.values()):
            spec = getattr(module, "__spec__", None)
            if spec and spec.origin and spec.name.partition(".")[0] == package:
                self._modules[Path(spec.origin)] = digest_if_present(Path(spec.origin))

    def digests(self) -> dict[str, str]:
        """Each file that was read, by its place name, without those of the job's own making."""
        self._hear_workers()
        digests = {}
        for path, (digest, status) in list(self._opened.items()):
            if file_status(path) == status:
                digests[path] = digest
            elif path not in self._written:
                digests[path] = "edited while in use"
        modules = {path: its for path, its in self._modules.items() if path not in self._written}
        return {place_name(path): digest for path, digest in (digests | modules).items()}

    def written(self) -> list[str]:
        return [place_name(path) for path in self._written if is_followed(path, self._left_out)]

    def imports(self) -> dict[str, bool]:
        """Each name that was looked for, and whether it was loaded."""
        return {name: name in sys.modules for name in sorted(self._sought)}

    def find_spec(self, name: str, path: Iterable[str] | None = None, target: Any = None) -> None:
        """As the first finder, this sees every import and leaves it to the others."""
        if self not in _listening:
            return
        if path is None:
            self._sought.add(name)
            # The ledger knows the path that a job starts with, but not what the job adds to it.
            path = (folder for folder in sys.path if folder not in self._first_path)
        # A file that appears under one of these names would be found next time.
        stem = name.rpartition(".")[2]
        for folder in filter(is_followed, path):
            for ending in ("/__init__.py", *all_suffixes()):
                self.note(Path(folder, stem + ending))

    def note(self, path: Path, flags: int = os.O_RDONLY) -> None:
        path, access = path.absolute(), flags & os.O_ACCMODE
        is_new = path not in self._opened and path not in self._written
        reads_old_content = access != os.O_WRONLY and not flags & os.O_TRUNC
        if is_new and reads_old_content and is_followed(path, self._left_out):
            self._note_content(path)
        if access != os.O_RDONLY:
            self._written.add(path)
            self._tell_parent(path, None)

    def note_program(self) -> None:
        self._program_started_ns = self._program_started_ns or time.time_ns() - _CLOCK_TICK_NS

    def _note_content(self, path: Path) -> None:
        status = file_status(path)
        if status and not path.is_file():
            return  # a folder, pipe or device
        if status and self._program_started_ns and status[2] >= self._program_started_ns:
            self._written.add(path)  # by a program that the job ran
            return
        self._opened[path] = "", status  # so that reading it for its digest is not new
        with suppress(OSError):
            self._opened[path] = file_digest(path), status
        self._tell_parent(path, self._opened[path])

    def _tell_parent(self, path: Path, content: tuple | None) -> None:
        if os.getpid() != self._process:
            self._from_workers.write(json.dumps([str(path), content]).encode() + b"\n")

    def _hear_workers(self) -> None:
        if not self._from_workers.closed:
            self._from_workers.seek(0)
            for path, content in map(json.loads, self._from_workers.read().splitlines()):
                if content is None:
                    self._written.add(Path(path))
                elif Path(path) not in self._written:
                    self._opened.setdefault(Path(path), tuple(content))

    def note_module(self, path: Path, source: bytes) -> None:
        self._modules[path.absolute()] = hashlib.sha256(source).hexdigest()


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    """The audit hook. A library of compiled code is loaded without `open`."""
    if event == "open":
        path, flags = arguments[0], arguments[2]
    elif event == "os.rename":
        path, flags = arguments[1], os.O_WRONLY
    elif event == "import":
        path, flags = arguments[1], os.O_RDONLY
    elif event == "ctypes.dlopen" and os.sep in str(arguments[0]):
        path, flags = arguments[0], os.O_RDONLY
    else:
        for reads in _listening:
            if event in _NEW_PROGRAM:
                reads.note_program()
            elif event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
                reads.leave_out(arguments[:1])
        return
    if isinstance(path, str | bytes | os.PathLike):
        for reads in _listening:
            with suppress(OSError, ValueError):  # the caller is about to get the same error
                reads.note(Path(os.fsdecode(path)), flags)


def _get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """Compile a followed module from its source. Cached bytecode could be of an earlier edit."""
    if not (_listening and is_followed(loader.path)):
        return _get_cached_code(loader, name)
    source = loader.get_data(loader.path)
    for reads in _listening:
        reads.note_module(Path(loader.path), source)
    return loader.source_to_code(source, loader.path)


@cache
def _install_hooks() -> None:
    _known_folders()
    sys.addaudithook(_hear)
    SourceFileLoader.get_code = _get_code  # type: ignore[assignment, method-assign]
