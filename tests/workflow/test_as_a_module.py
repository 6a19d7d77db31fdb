"""Another workflow takes this one in, as docs/workflow.md shows."""

import re

import pytest
from support.checkout import REPOSITORY, SETTING, Checkout, jobs_in

GUIDE = (REPOSITORY / "docs/workflow.md").read_text()
SNAKEFILE = re.search(r"```snakemake\n(.*?)```", GUIDE, flags=re.DOTALL)[1]
GRID = {"constraints": [0], "settings": [SETTING]}
DIGITS = {"edition": "demo", "solvers": ["multiplicative"], "runs": 2, "train": 30, "test": 20}
DIGITS |= {"table": GRID, "figures": GRID, "timing": {"repeats": 0}}


@pytest.fixture
def study(fresh, tmp_path):
    study = Checkout(tmp_path / "a study")
    (study.root / "config").mkdir(parents=True)
    (study.root / "config/demo.yaml").write_text("title: Ours\n")
    study.configure({"nmf": {"run": "study", "papers": ["digits"], "digits": DIGITS}})
    text = SNAKEFILE.replace("../sparsenmf/", "../checkout/")
    (study.root / "Snakefile").write_text(text)
    return study


def test_it_runs_from_another_folder_with_another_config(study, fresh):
    output = study.run()
    assert (study.root / "ours.tsv").read_text() == (
        study.root / "results/study/tables/digits.tsv"
    ).read_text()
    assert "localrule nmf_digits_factorize" in output and "stand-in data" in output
    assert not (fresh.root / "results").exists() and not (study.root / ".stamps").exists()
    assert study.planned() == {}

    jobs = study.planned("--forcerun", "nmf_factorize")
    assert {"nmf_digits_factorize", "ours"} <= jobs.keys() and "nmf_digits_split" not in jobs

    # Its own rules keep Snakemake's triggers, and ours go by stamps, even one that it changes.
    snakefile = study.root / "Snakefile"
    snakefile.write_text(snakefile.read_text().replace("cp ", "cp -p ").replace(" as nmf_*", ""))
    study.append("Snakefile", "\nuse rule digits_split from nmf with:\n    threads: 2\n")
    assert study.planned().keys() == {"ours"}
    fresh.append("src/sparsenmf/solvers/multiplicative.py")
    output = study.run("--dry-run")
    assert "reason: changed code: src/sparsenmf/solvers/multiplicative.py" in output
    assert "digits_split" not in jobs_in(output)


def test_it_can_be_the_whole_of_a_workflow_but_takes_no_prefix(study):
    module = 'module nmf:\n    snakefile: "../checkout/Snakefile"\n    config: config["nmf"]\n'
    (study.root / "Snakefile").write_text(f"{module}\nuse rule * from nmf\n")
    assert {"digits_factorize", "write_page"} <= study.planned().keys()
    (study.root / "Snakefile").write_text(f'{module}    prefix: "x"\n\nuse rule * from nmf\n')
    assert "with the setting `run`" in study.run(succeeds=False).splitlines()[-1]
