"""Run one job: `python -m sparsenmf.pipeline MODULE:FUNCTION --NAME PATH... --settings JSON`.

Each of the function's path arguments is a flag, and --settings holds the others. Outputs appear
under their names only once the function has succeeded, beside a receipt for the stamp.
"""

import argparse
import hashlib
import inspect
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType
from typing import Any, ClassVar, get_args, get_origin

from sparsenmf.errors import InputError
from sparsenmf.pipeline.logs import ERROR_MARK, usage_line
from sparsenmf.pipeline.stamps import (
    SOURCE,
    Output,
    file_digest,
    files_under,
    stamp_path,
    write_json,
)

_THREAD_LIMITS = ("MKL_NUM", "NUMBA_NUM", "OMP_NUM", "OPENBLAS_NUM", "VECLIB_MAXIMUM")
_LARGEST_RECEIPTED_INPUT = 2**29  # bytes; only a download is larger, and no orphan can change one


class _RecordingLoader(SourceFileLoader):
    """Digests the very bytes that it compiles. Cached bytecode could be of an earlier edit."""

    digests: ClassVar[dict[str, str]] = {}

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        path = Path(self.path)  # the file itself may be a link to anywhere
        name = (path.parent.resolve() / path.name).relative_to(SOURCE).as_posix()
        self.digests[name] = hashlib.sha256(source).hexdigest()
        return self.source_to_code(source, self.path)


def _recording_finder(folder: str) -> FileFinder:
    if not Path(folder).resolve().is_relative_to(SOURCE / "sparsenmf"):
        raise ImportError
    return FileFinder(
        folder, (ExtensionFileLoader, EXTENSION_SUFFIXES), (_RecordingLoader, [".py"])
    )


def _loaded_since(before: set[str], started_ns: int) -> dict[str, Any]:
    """The job's own modules, those of a user's that no package installed, and the packages."""
    code, imports = dict(_RecordingLoader.digests), set()
    for name in sys.modules.keys() - before:
        top, module = name.partition(".")[0], vars(sys.modules[name])
        is_recorded = isinstance(module.get("__loader__"), _RecordingLoader)
        if (file := module.get("__file__")) and not (is_recorded or top in sys.stdlib_module_names):
            imports |= {top} - {"sparsenmf"}
            is_installed = "-packages/" in file or file.startswith(sys.base_prefix)
            if not is_installed and Path(file).is_absolute() and Path(file).is_file():
                digest = file_digest(file)
                code[file] = digest if Path(file).stat().st_ctime_ns < started_ns else "edited"
    return {"code": code, "imports": sorted(imports)}


def _path_flags(job: Callable, words: list[str]) -> tuple[dict[str, Any], set[str]]:
    """The path arguments by name, and the names of those that are outputs."""
    parser, outputs = argparse.ArgumentParser(job.__name__, allow_abbrev=False), set()
    for name, parameter in inspect.signature(job).parameters.items():
        is_list = get_origin(parameter.annotation) is list
        kind = get_args(parameter.annotation)[0] if is_list else parameter.annotation
        if kind in (Path, Output):
            nargs = "*" if is_list else None
            parser.add_argument(
                f"--{name.replace('_', '-')}", type=Path, nargs=nargs, required=True
            )
        if kind == Output:
            outputs.add(name)
    return vars(parser.parse_args(words)), outputs


def _run(entry: str, words: list[str], settings: dict[str, Any]) -> None:
    sys.path_hooks.insert(0, _recording_finder)
    sys.path_importer_cache.clear()
    before = set(sys.modules), time.time_ns()
    module, function = entry.split(":")
    job = getattr(import_module(f"sparsenmf.{module}"), function)
    paths, output_names = _path_flags(job, words)
    inputs: list[Path] = []
    staged: dict[Path, Path] = {}
    with ExitStack() as stack:
        staging: dict[Path, str] = {}
        for name, given in paths.items():
            files = given if isinstance(given, list) else [given]
            if name not in output_names:
                inputs += [file for path in files for file in files_under(path) if file.is_file()]
                continue
            for folder in {file.parent for file in files} - staging.keys():
                folder.mkdir(parents=True, exist_ok=True)
                staging[folder] = stack.enter_context(TemporaryDirectory("", ".partial-", folder))
            staged |= {file: Path(staging[file.parent], file.name) for file in files}
            paths[name] = list(map(staged.get, files)) if files is given else staged[given]
        read = [file_digest(f) for f in inputs if f.stat().st_size <= _LARGEST_RECEIPTED_INPUT]
        job(**paths, **settings)
        written = list(map(file_digest, staged.values()))
        receipt = {"settings": settings, "inputs": read, "outputs": written}
        if staged:
            write_json(stamp_path(min(staged), "receipt"), receipt | _loaded_since(*before))
        for file, partial in staged.items():
            partial.replace(file)


def main() -> int:
    started = time.perf_counter()
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("entry", metavar="MODULE:FUNCTION")
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--threads", default=os.environ.get("OMP_NUM_THREADS", "1"))
    arguments, words = parser.parse_known_args()
    os.environ.update({f"{library}_THREADS": arguments.threads for library in _THREAD_LIMITS})
    try:
        _run(arguments.entry, words, arguments.settings)
    except (InputError, OSError) as error:
        print(f"{ERROR_MARK}{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(usage_line(time.perf_counter() - started, time.process_time(), peak_bytes / 1e6))
    return 0


if __name__ == "__main__":
    sys.exit(main())
