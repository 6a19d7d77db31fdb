"""On the real Snakefile: the default run neither makes nor misreports a sensitivity result."""

import subprocess
import sys

import yaml
from support import made_up

from sparsenmf.report import extras

TINY = {
    "run": "tiny",
    "papers": ["digits"],
    "digits": {
        "edition": "demo",
        "solvers": ["multiplicative"],
        "runs": 3,
        "train": 20,
        "test": 10,
        "table": {"constraints": [2], "settings": [{"inner": 2, "outer": 2, "per_digit": 1}]},
        "figures": {"settings": []},
        "extra": {"settings": []},
        "controls": {"pca_components": 5},
    },
    "sensitivity": [{"setting": "digits.dictionary_sparseness", "values": [0.5]}],
}


def test_the_page_shows_sensitivity_only_while_it_is_current(tmp_path):
    def run(config, *words):
        (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
        command = [sys.executable, "-m", "snakemake", *words, "-s", made_up.ROOT / "Snakefile"]
        command += ["--cores", "2", "--configfile", "tiny.yaml"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return (tmp_path / "results/tiny/report.html").read_text(encoding="utf-8")

    variant = "digits.dictionary_sparseness=0.5"
    assert variant in run(TINY, "sensitivity")
    assert variant in run(TINY, "--report", "snakemake.html", "--report-after-run")
    assert "The error of every digit cell" in (tmp_path / "snakemake.html").read_text("utf-8")

    measured = tmp_path / "results/tiny/measurements/sensitivity_digits_runs.tsv"
    before = measured.stat().st_mtime_ns
    other = TINY | {"sensitivity": [{"setting": "digits.dictionary_sparseness", "values": [0.6]}]}
    page = run(other)
    assert variant not in page and "Not measured for the present settings" in page
    assert measured.stat().st_mtime_ns == before


def test_a_seal_follows_the_source_that_bears_on_its_target(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "_PACKAGE", tmp_path)
    config = made_up.settings()

    def breaks_seal(name):
        before = [extras.conditions(target, config) for target in extras.TARGETS]
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("# edited\n", encoding="utf-8")
        after = [extras.conditions(target, config) for target in extras.TARGETS]
        return [
            t for t, *pair in zip(extras.TARGETS, before, after, strict=True) if len({*pair}) > 1
        ]

    assert breaks_seal("solvers/hit.py") == ["sensitivity", "beyond"]
    assert breaks_seal("beyond/tracking.py") == ["beyond"]
    assert breaks_seal("report/figures/piano.py") == []
