"""Tell whether the results of `sensitivity` or `beyond` still belong to a run.

The default run never makes them, so it cannot leave their freshness to Snakemake. Each target
instead leaves a seal: a digest of the settings and source that it ran under, and one of the
result tables that it was compared with. The Snakefile imports this.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from sparsenmf.files import atomic_path

_PACKAGE = Path(__file__).parents[1]
_NO_BEARING = (
    "cli/",
    "report/figures/",
    "report/page",
    "pipeline/report_figures",
    "pipeline/report_page",
)
TARGETS = ("sensitivity", "beyond")


def _digest(paths: Iterable[Path]) -> str:
    return sha256(b"".join(sha256(path.read_bytes()).digest() for path in paths)).hexdigest()


def conditions(extra: str, settings: Mapping[str, Any]) -> str:
    """A digest of every setting and source file that could change this target's results."""
    (other,) = set(TARGETS) - {extra}
    names = sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py"))
    sources = [name for name in names if not name.startswith(_NO_BEARING) and other not in name]
    bearing = {key: value for key, value in settings.items() if key not in (other, "mirror")}
    text = json.dumps([bearing, _digest(_PACKAGE / name for name in sources)], sort_keys=True)
    return sha256(text.encode()).hexdigest()


def write_seal(
    seal: Path, digest: str, results: Sequence[Path], sealed: Sequence[Path] = ()
) -> None:
    """``sealed`` is there so that the job waits for the target's tables."""
    with atomic_path(seal) as partial:
        partial.write_text(f"{digest}\n{_digest(results)}\n", encoding="utf-8")


def _digests(seal: str | Path) -> list[str]:
    return Path(seal).read_text(encoding="utf-8").split()


def has_conditions(seal: str | Path, extra: str, settings: Mapping[str, Any]) -> bool:
    return Path(seal).is_file() and conditions(extra, settings) in _digests(seal)


def has_results(seal: str | Path, results: Sequence[Path]) -> bool:
    return _digest(results) in _digests(seal)
