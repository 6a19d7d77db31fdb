"""A new experiment is a folder, a rule file and a config section."""

import re
import shutil
from pathlib import Path

from support.checkout import REPOSITORY

from sparsenmf.experiments import experiment_names


def test_a_toy_paper_gets_its_table_verdict_and_page(fresh):
    folder = shutil.copytree(
        Path(__file__).with_name("toy"), fresh.root / "src/sparsenmf/experiments/toy"
    )
    shutil.move(folder / "toy.smk", fresh.root / "workflow/rules")
    fresh.configure(
        {
            "run": "toys",
            "papers": ["toy"],
            "presets": {"mine": {"solver": "kl", "iterations": 30, "label": "My KL"}},
            "toy": {"edition": "demo", "solvers": ["mine"], "ranks": [1, 4]},
        }
    )
    output = fresh.run()
    assert "The one claim on results holds." in output and "(My KL, rank 4)" in output
    page = (fresh.root / "results/toys/report.html").read_text()
    assert "More atoms fit better." in page and 'id="toy_bars"' in page
    assert len(fresh.planned("toy", "--config", "toy={ranks: [1, 2, 4]}")["toy_fit"]) == 1


def test_the_shared_code_names_no_experiment():
    package = REPOSITORY / "src" / "sparsenmf"
    shared = [path for name in ("pipeline", "report") for path in (package / name).rglob("*.*")]
    assert len(shared) > 30
    for name in experiment_names():
        # As a module, a key or a file. `compare` is also a plain word.
        pattern = rf"""experiments\.{name}|["'/]{name}["'_./]"""
        texts = ((path, path.read_text()) for path in shared if path.suffix != ".pyc")
        assert not [path.name for path, text in texts if re.search(pattern, text)]
