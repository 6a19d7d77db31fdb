import json
import os
import subprocess
import sys

import pytest
from support.checkout import REPOSITORY

from sparsenmf.pipeline.plan import fingerprint
from sparsenmf.pipeline.plan.fingerprint import Checksums, Sources

SOURCES = Sources(REPOSITORY / "src")


def test_imports_are_followed_in_every_spelling(tmp_path):
    files = {
        "__init__": "",
        "sub/__init__": "",
        "sub/top": """
import sparsenmf.plain
from sparsenmf import named, InputError
from . import sibling
from ..relative import thing
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    import sparsenmf.unused, pandas
def later():
    try:
        from sparsenmf.lazy import thing
    finally:
        import scipy.linalg, os
""",
        "lazy": "import sparsenmf.sub.top, sparsenmf.deep",
        **dict.fromkeys(
            ("plain", "named", "errors", "relative", "deep", "unused", "sub/sibling"), ""
        ),
    }
    (tmp_path / "sparsenmf/sub").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / f"sparsenmf/{name}.py").write_text(text)
    sources = Sources(tmp_path)
    reached = {name.removeprefix("sparsenmf.") for name in sources.closure("sub.top")}
    assert reached == {name.replace("/", ".") for name in files} - {
        "unused",
        "__init__",
        "sub.__init__",
    }
    assert sources.fingerprint("sub.top").keys() == {"source", "python", "scipy"}


@pytest.mark.parametrize(
    ("stage", "solver"),
    [("digits_factorize", "psop"), ("piano_factorize", "hit"), ("digits_classify", None)],
)
def test_a_job_loads_only_what_its_fingerprint_covers_and_nothing_heavy(stage, solver):
    code = f"import json, sys, sparsenmf.pipeline.stages.{stage}\n"
    if solver:
        code += f"sparsenmf.core.factorization.load_kernels({solver!r})\n"
    code += "print(json.dumps({n: hasattr(m, '__path__') for n, m in sys.modules.items()}))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    modules = {name for name, is_package in loaded.items() if not is_package}
    covered = SOURCES.closure(
        f"pipeline.stages.{stage}", *([f"solvers.{solver}"] if solver else [])
    )
    assert {name for name in modules if name.startswith("sparsenmf.")} - {*covered} <= {
        "sparsenmf.core.encoding"
    }
    assert not {"pandas", "matplotlib", "librosa", "sklearn"} & loaded.keys()


def test_a_package_upgrade_changes_only_the_jobs_that_import_it(monkeypatch):
    entries = ("pipeline.stages.digits_classify:classify", "pipeline.stages.piano_refit:refit")
    before = [
        SOURCES.job(entry, uses=["solvers.supervised"] * ("refit" in entry)) for entry in entries
    ]
    version = fingerprint.package_version
    monkeypatch.setattr(
        fingerprint, "package_version", lambda n: "99" if n == "numba" else version(n)
    )
    upgraded = Sources(REPOSITORY / "src")
    after = [
        upgraded.job(entry, uses=["solvers.supervised"] * ("refit" in entry)) for entry in entries
    ]
    assert after[0] == before[0] and after[1] != before[1]


def test_checksums_follow_content_even_when_size_and_date_are_kept(tmp_path):
    file, store = tmp_path / "piece.wav", tmp_path / "sums.json"
    sums = []
    for content in (b"abc", b"abd", b"abc"):
        (tmp_path / "new").write_bytes(content)
        (tmp_path / "new").replace(file)
        os.utime(file, (1e9, 1e9))
        sums += Checksums(store).of([file])
    assert sums[0] == sums[2] != sums[1]
    assert sums[0].startswith("ba7816bf")  # the SHA-256 standard's own example
