"""Run one job of the workflow.

Standard input holds the job's description, from ``Sources.job``. Each argument is one
keyword of its function: ``name=path``, ``name+=path`` for the next item of a list of paths, or
``name:=JSON`` for a value whose change reruns nothing, such as the place of a mirror.
"""

import json
import resource
import sys
import time
from ast import literal_eval
from importlib import import_module
from pathlib import Path
from typing import Any

from sparsenmf.errors import InputError
from sparsenmf.pipeline.logs import ERROR_MARK, usage_line


def _keywords(arguments: list[str]) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for argument in arguments:
        name, value = argument.split("=", 1)
        if name.endswith("+"):
            keywords.setdefault(name[:-1], []).append(Path(value))
        elif name.endswith(":"):
            keywords[name[:-1]] = json.loads(value)
        else:
            keywords[name] = Path(value)
    return keywords


def main() -> int:
    started = time.perf_counter()
    job = literal_eval(sys.stdin.read())
    module, function = job["entry"].split(":")
    try:
        run = getattr(import_module(f"sparsenmf.{module}"), function)
        run(**_keywords(sys.argv[1:]), **job["settings"])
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
