"""A result is used only if it was made by the present settings, code and inputs.

A job's stamp lies in `.stamps/` beside its first output. It holds the job's settings, and the
digest of each module that it loaded and each file that it read or wrote.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, NamedTuple

Output = Annotated[Path, "output"]  # in a job's signature: a file that the runner publishes
SOURCE = Path(__file__).resolve().parents[2]

_Status = list[int]


class DataPath(str):
    """A file or folder among a rule's params. Like an input, it counts by its content.

    The param must be a function, since Snakemake turns any other into plain text.
    """


class Recipe(NamedTuple):
    """What the workflow asks of one job."""

    settings: dict[str, Any]  # its command and params
    inputs: list[str]
    outputs: list[str]
    key: str  # the output that its stamp is named after
    checksum: str | None = None  # of a download, as algorithm:digest; nothing else counts then


def stamp_path(output: str | Path, suffix: str = "json") -> Path:
    return Path(output).parent / ".stamps" / f"{Path(output).name}.{suffix}"


def file_digest(path: str | Path, algorithm: str = "sha256") -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def write_json(path: Path, content: object) -> None:
    """A reader takes a file that was cut short for a missing one."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")


def read_json(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def files_under(path: str | Path) -> list[Path]:
    """A file itself, or the visible files of a folder."""
    if not Path(path).is_dir():
        return [Path(path)]
    found = (Path(top, name) for top, _, names in os.walk(path, followlinks=True) for name in names)
    return sorted(file for file in found if not file.name.startswith(".") and file.is_file())


def _status(file: Path) -> _Status | None:
    """Any write changes this, even one that is undone or that restores the date."""
    with suppress(OSError):
        status = file.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    return None


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


class Ledger:
    """Checks and writes stamps against the code and packages as they were when it was made.

    ``pins`` gives the packages' versions where jobs run in an environment of their own.
    """

    def __init__(self, writes: bool = True, pins: Mapping[str, str] | None = None) -> None:
        self._writes = writes
        self._versions = {"python": "{}.{}".format(*sys.version_info), **(pins or {})}
        self._code = {
            file.relative_to(SOURCE).as_posix(): file_digest(file)
            for file in files_under(SOURCE / "sparsenmf")
            if file.suffix == ".py"
        }
        self._digests: dict[tuple[int, ...], str] = {}  # by status: a file is read only once
        self._expected: dict[str, list] = {}

    def expect(self, paths: Iterable[str]) -> None:
        """From now on, a job that reads these files is accepted only while they stay untouched."""
        self._expected |= {path: list(map(_status, files_under(path))) for path in paths}

    def fault(self, recipe: Recipe) -> str | None:
        """Why the job's result cannot be used, if it cannot."""
        if missing := [path for path in recipe.outputs if not Path(path).exists()]:
            return f"missing output: {missing[0]}"
        stamp = read_json(stamp_path(recipe.key)) or {}
        for *_, digest, status in (*stamp.get("inputs", ()), *stamp.get("outputs", ())):
            self._digests.setdefault(tuple(status), digest)
        if recipe.checksum:
            return self._download_fault(recipe, recipe.checksum, stamp)
        if not stamp:
            return "no stamp: nothing says what made it"
        if changed := _differing(stamp["settings"], recipe.settings):
            return f"changed settings: {', '.join(changed)}"
        if fault := self._code_fault(stamp):
            return fault
        files = {"inputs": self._entries(recipe.inputs), "outputs": self._entries(recipe.outputs)}
        for role, entries in files.items():
            then, now = ([entry[1:3] for entry in each] for each in (stamp[role], entries))
            if then != now:
                changed = [entry[0] for entry in entries if entry[1:3] not in then]
                return f"changed {role}: {changed[0] if changed else 'another list of files'}"
        self._write(recipe, stamp, stamp | files)  # spares reading a moved or touched file again
        return None

    def accept(self, recipe: Recipe, receipt: Mapping[str, Any] | None) -> str | None:
        """Stamp a job that has just ended, or say why its result cannot be trusted.

        ``receipt`` is the runner's account of what it loaded, read and wrote.
        """
        if recipe.checksum:
            return self.fault(recipe)
        for path in recipe.inputs:
            if list(map(_status, files_under(path))) != self._expected[path]:
                return f"{path} changed during this run"
        stamp: dict[str, Any] = {"settings": recipe.settings, "code": {}, "packages": {}}
        stamp |= {"inputs": self._entries(recipe.inputs), "outputs": self._entries(recipe.outputs)}
        if receipt is not None:
            read, written = ({entry[2] for entry in stamp[role]} for role in ("inputs", "outputs"))
            is_asked_for = receipt.get("settings") == recipe.settings.get("settings", {})
            if not is_asked_for or set(receipt["outputs"]) != written:
                return f"{recipe.key} was overwritten by a job of another run"
            if not set(receipt["inputs"]) <= read:
                return f"{recipe.key} was made from other files than its rule lists"
            packages = [
                name for top in receipt["imports"] for name in _distributions().get(top, ())
            ]
            versions = {name: self._version(name) for name in ("python", *packages)}
            stamp |= {"code": receipt["code"], "packages": versions}
            if fault := self._code_fault(stamp):
                return f"{fault}, during this run"
        self._write(recipe, {}, stamp)
        return None

    def _download_fault(self, recipe: Recipe, checksum: str, stamp: dict) -> str | None:
        """A good copy is kept whoever fetched it."""
        present = {"checksum": checksum, "outputs": self._entries(recipe.outputs)}
        algorithm, digest = checksum.split(":")
        if stamp != present and file_digest(recipe.key, algorithm) != digest:
            return f"wrong checksum: {recipe.key}"
        self._write(recipe, stamp, present)
        return None

    def _code_fault(self, stamp: Mapping[str, Any]) -> str | None:
        for file, digest in stamp["code"].items():
            if file not in self._code and Path(file).is_absolute() and Path(file).is_file():
                self._code[file] = file_digest(file)
            if self._code.get(file) != digest:
                return f"changed code: {file}"
        for name, version in stamp["packages"].items():
            if self._version(name) != version:
                return f"changed package: {name}"
        return None

    def _version(self, name: str) -> str:
        if name not in self._versions:
            self._versions[name] = next((d.version for d in metadata.distributions(name=name)), "")
        return self._versions[name]

    def _entries(self, paths: Iterable[str]) -> list[list]:
        """Each file's path, name, digest and status. Its name leaves out what a move changes."""
        entries = []
        for path in paths:
            for file in files_under(path):
                status = _status(file) or []
                if tuple(status) not in self._digests:
                    self._digests[tuple(status)] = file_digest(file) if status else ""
                name = file.suffix if file == Path(path) else file.relative_to(path).as_posix()
                entries.append([str(file), name, self._digests[tuple(status)], status])
        return entries

    def _write(self, recipe: Recipe, old: dict, new: dict) -> None:
        if self._writes and new != old:
            write_json(stamp_path(recipe.key), new)


def _differing(then: Any, now: Any, name: str = "") -> list[str]:
    """The names of the innermost settings that differ."""
    if not (isinstance(then, dict) and isinstance(now, dict)):
        return [name] if json.dumps(then) != json.dumps(now) else []
    shared = (_differing(then[key], now[key], key) for key in now if key in then)
    return sorted({*(then.keys() ^ now.keys()), *(found for names in shared for found in names)})
