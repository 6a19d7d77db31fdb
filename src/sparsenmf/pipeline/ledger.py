"""A result is used only if it was made by the present settings, code and inputs.

A job's stamp lies in `.stamps/` beside its first output. It holds the job's settings, the digest
of each file that it read or wrote, and what each name that it imported resolves to.
"""

import json
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sparsenmf.pipeline.imports import INSTALLED, Imports, distributions_of
from sparsenmf.pipeline.reads import digest_if_present, place_name, place_path
from sparsenmf.pipeline.stamps import (
    SOURCE,
    file_digest,
    file_status,
    files_under,
    read_json,
    stamp_path,
    write_json,
)


class Recipe(NamedTuple):
    """What the workflow asks of one job."""

    settings: dict[str, Any]  # its command and params
    inputs: list[str]
    outputs: list[str]
    key: str  # the output that its stamp is named after
    checksum: str | None = None  # of a download, as algorithm:digest; nothing else counts then
    rule_files: Mapping[str, str] = {}  # the digests of the files that define a user's rule


class Ledger:
    """Checks and writes stamps against the code and packages as they were when it was made.

    ``pins`` gives the packages' versions where jobs run in an environment of their own.
    """

    def __init__(self, writes: bool = True, pins: Mapping[str, str] | None = None) -> None:
        self._writes = writes
        self._started_ns = time.time_ns()
        self._imports = Imports(pins)
        source = (file for file in files_under(SOURCE / "sparsenmf") if file.suffix == ".py")
        self._present = {place_name(file): file_digest(file) for file in source}
        self._digests: dict[tuple[int, ...], str] = {}  # by status: a file is read only once
        self._expected: dict[str, list] = {}

    def expect(self, paths: Iterable[str]) -> None:
        """From now on, a job that reads these files is accepted only while they stay untouched."""
        self._expected |= {path: list(map(file_status, files_under(path))) for path in paths}

    def fault(self, recipe: Recipe, reread: bool = False) -> str | None:
        """Why the job's result cannot be used, if it cannot.

        A file that is as it was when it was stamped is read again only with ``reread``.
        """
        if missing := [path for path in recipe.outputs if not Path(path).exists()]:
            return f"missing output: {missing[0]}"
        stamp = read_json(stamp_path(recipe.key)) or {}
        for *_, digest, status in (*stamp.get("inputs", ()), *stamp.get("outputs", ())):
            if reread:
                self._digests.pop(tuple(status), None)
            else:
                self._digests.setdefault(tuple(status), digest)
        if recipe.checksum:
            return self._download_fault(recipe, recipe.checksum, {} if reread else stamp)
        if not stamp:
            return "no stamp: nothing says what made it"
        if "read" not in stamp:
            return "an older stamp: it does not say all that the job read"
        if changed := _differing(stamp["settings"], recipe.settings):
            return f"changed settings: {', '.join(changed)}"
        for name in recipe.rule_files.keys() - stamp["read"].keys():
            return _changed(name)
        if fault := self._reads_fault(stamp):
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
            if list(map(file_status, files_under(path))) != self._expected[path]:
                return f"{path} changed during this run"
        stamp: dict[str, Any] = {"settings": recipe.settings, "read": dict(recipe.rule_files)}
        stamp |= {"imports": {}, "packages": {}}
        stamp |= {"inputs": self._entries(recipe.inputs), "outputs": self._entries(recipe.outputs)}
        if receipt is not None:
            read, written = ({entry[2] for entry in stamp[role]} for role in ("inputs", "outputs"))
            is_asked_for = receipt.get("settings") == recipe.settings.get("settings", {})
            if not is_asked_for or set(receipt["outputs"]) != written:
                return f"{recipe.key} was overwritten by a job of another run"
            if not set(receipt["inputs"]) <= read:
                return f"{recipe.key} was made from other files than its rule lists"
            stamp["read"] |= receipt["read"]
            for name in receipt[
                "written"
            ]:  # such as a solver's own cache, which the next job reads
                self._present.pop(name, None)
            if fault := self._add_imports(stamp, receipt["imports"]) or self._reads_fault(stamp):
                return f"{fault}, during this run"
        self._write(recipe, {}, stamp)
        return None

    def _add_imports(self, stamp: dict[str, Any], sought: Mapping[str, bool]) -> str | None:
        """Stamp where each name resolves, and the version of each package that was loaded."""
        imports, packages = self._imports, ["python"]
        stamp["imports"] = {name: imports.place(name) for name in sought}
        for name in (name for name, is_loaded in sought.items() if is_loaded):
            packages += distributions_of().get(name, [])
            if not (file := imports.file(name)) or place_name(file) in stamp["read"]:
                continue
            if imports.place(name) != INSTALLED:
                if file.stat().st_ctime_ns >= self._started_ns:  # the job may have got another
                    return f"changed import: {name}"
            elif name not in distributions_of() and name not in sys.stdlib_module_names:
                stamp["imports"][name] = self._loose_module(name)
        stamp["packages"] = {name: imports.version(name) for name in packages}
        return None

    def _loose_module(self, name: str) -> str:
        """A file that was copied among the installed packages has no version to go by."""
        file = self._imports.file(name)
        return f"{INSTALLED} {digest_if_present(file) if file else ''}"

    def _download_fault(self, recipe: Recipe, checksum: str, stamp: dict) -> str | None:
        """A good copy is kept whoever fetched it."""
        present = {"checksum": checksum, "outputs": self._entries(recipe.outputs)}
        algorithm, digest = checksum.split(":")
        if stamp != present and file_digest(recipe.key, algorithm) != digest:
            return f"wrong checksum: {recipe.key}"
        self._write(recipe, stamp, present)
        return None

    def _reads_fault(self, stamp: Mapping[str, Any]) -> str | None:
        for name, digest in stamp["read"].items():
            if name not in self._present:
                self._present[name] = digest_if_present(place_path(name))
            if self._present[name] != digest:
                return _changed(name)
        for name, version in stamp["packages"].items():
            if self._imports.version(name) != version:
                return f"changed package: {name}"
        for name, then in stamp["imports"].items():
            now = self._imports.place(name)
            if then != now and (now != INSTALLED or then != self._loose_module(name)):
                return f"changed import: {name} is now {now or 'missing'}"
        return None

    def _entries(self, paths: Iterable[str]) -> list[list]:
        """Each file's path, name, digest and status. Its name leaves out what a move changes."""
        entries = []
        for path in paths:
            for file in files_under(path):
                status = file_status(file) or []
                if tuple(status) not in self._digests:
                    self._digests[tuple(status)] = file_digest(file) if status else ""
                name = file.suffix if file == Path(path) else file.relative_to(path).as_posix()
                entries.append([str(file), name, self._digests[tuple(status)], status])
        return entries

    def _write(self, recipe: Recipe, old: dict, new: dict) -> None:
        if self._writes and new != old:
            write_json(stamp_path(recipe.key), new)


def _changed(name: str) -> str:
    return f"changed {'code' if name.endswith(('.py', '.smk')) else 'file'}: {name}"


def _differing(then: Any, now: Any, name: str = "") -> list[str]:
    """The names of the innermost settings that differ."""
    if not (isinstance(then, dict) and isinstance(now, dict)):
        return [name] if json.dumps(then) != json.dumps(now) else []
    shared = (_differing(then[key], now[key], key) for key in now if key in then)
    return sorted({*(then.keys() ^ now.keys()), *(found for names in shared for found in names)})
