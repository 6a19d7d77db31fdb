"""Run one job: `python -m sparsenmf.pipeline MODULE:FUNCTION --NAME PATH... --settings JSON`.

Each of the function's path arguments is a flag, and --settings holds the others. Outputs appear
under their names only once the function has succeeded, beside a receipt for the stamp.
"""

import argparse
import gc
import inspect
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args, get_origin

from sparsenmf.errors import InputError
from sparsenmf.pipeline.logs import ERROR_MARK, usage_line
from sparsenmf.pipeline.reads import Reads, unfollowed
from sparsenmf.pipeline.stamps import Output, file_digest, files_under, stamp_path, write_json

_THREAD_LIMITS = ("MKL_NUM", "NUMBA_NUM", "OMP_NUM", "OPENBLAS_NUM", "VECLIB_MAXIMUM")
_LARGEST_RECEIPTED_INPUT = 2**29  # bytes; only a download is larger, and no orphan can change one
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's default, collecting is a third of a short job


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
    with ExitStack() as stack:
        reads = stack.enter_context(Reads())
        reads.add_loaded("sparsenmf")  # the runner itself
        module, function = entry.split(":")
        job = getattr(import_module(f"sparsenmf.{module}"), function)
        paths, output_names = _path_flags(job, words)
        inputs: list[Path] = []
        staged: dict[Path, Path] = {}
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
        if not staged:  # a download, which goes by its checksum alone
            with unfollowed():
                return job(**paths, **settings)
        reads.leave_out([*inputs, *staging.values()])  # these count by content, wherever they lie
        digests = [file_digest(f) for f in inputs if f.stat().st_size <= _LARGEST_RECEIPTED_INPUT]
        job(**paths, **settings)
        receipt = {
            "settings": settings,
            "inputs": digests,
            "outputs": list(map(file_digest, staged.values())),
            "read": reads.digests(),
            "written": reads.written(),
            "imports": reads.imports(),
        }
        write_json(stamp_path(min(staged), "receipt"), receipt)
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
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        _run(arguments.entry, words, arguments.settings)
    except (InputError, OSError) as error:
        print(f"{ERROR_MARK}{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    gc.freeze()  # so that Python does not search all that was imported for garbage as it exits
    usage = resource.getrusage(resource.RUSAGE_SELF)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(usage_line(time.perf_counter() - started, time.process_time(), peak_bytes / 1e6))
    return 0


if __name__ == "__main__":
    sys.exit(main())
