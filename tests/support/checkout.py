"""A scratch copy of the checkout in which tests run the real Snakefile."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import pandas as pd
import yaml
from snakemake.utils import update_config
from support.forked import run_snakemake

from sparsenmf.experiments import experiment_names, part_of
from sparsenmf.pipeline.planned import PlannedRun

REPOSITORY = Path(__file__).resolve().parents[2]
_COPIED = ("Snakefile", "config", "environment.yml", "examples", "profiles", "src", "workflow")
SETTING = {"inner": 2, "outer": 3, "per_digit": 2}

# Merged over config/demo.yaml: every rule runs, in as few jobs as can tell solvers apart.
TINY = {
    "options": {
        "hit": {"iterations": 3, "warmup": 4},
        "kl": {"iterations": 5},
        "supervised": {"iterations": 5},
    },
    "digits": {
        "solvers": ["gpsr_bb", "multiplicative"],
        "runs": 2,
        "train": 30,
        "test": 20,
        "table": {"constraints": [0], "settings": [SETTING]},
        "figures": {"constraints": [0], "settings": [SETTING]},
        "extra": {"solvers": ["gpsr_bb"], "constraints": [2], "settings": [SETTING]},
        "timing": {"repeats": 1},
    },
    "piano": {
        "solvers": ["hit", "kl", "supervised"],
        "pieces": 2,
        "seconds": 2,
        "joint_atoms": [16],
        "piece_atoms": [8],
        "one_cell": ["kl"],
        "timing": {"repeats": 1, "frames": 50, "skip": ["kl"]},
    },
    "synthetic": {"seeds": 2, "iterations": 50},
}


def merged_config(*layers, files=("config", "demo")):
    """The shipped config files with ``layers`` over them, merged as Snakemake merges them."""
    config = {}
    shipped = (yaml.safe_load((REPOSITORY / f"config/{name}.yaml").read_text()) for name in files)
    for layer in (*shipped, *layers):
        update_config(config, yaml.safe_load(yaml.safe_dump(layer)))
    return config


def planned_run(changes=None, files=("config",)):
    """The plan of the default run with ``changes``. Tests only read it."""
    return _planned_run(json.dumps(changes or {}), files)


@cache
def _planned_run(changes, files):
    plans = {name: part_of(name, "plan").Plan for name in experiment_names()}
    return PlannedRun(merged_config(json.loads(changes), files=files), REPOSITORY, plans)


class Checkout:
    """The copy's config/demo.yaml is the tiny configuration, and its run is results/demo."""

    def __init__(self, root):
        self.root = root
        self.results = root / "results" / "demo"

    @classmethod
    def fresh(cls, root):
        root.mkdir()
        for name in _COPIED:
            copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy2
            copy(REPOSITORY / name, root / name)
        checkout = cls(root)
        checkout.configure(TINY)
        return checkout

    def copy(self, root):
        return Checkout(Path(shutil.copytree(self.root, root)))

    def configure(self, changes):
        path = self.root / "config" / "demo.yaml"
        config = yaml.safe_load(path.read_text())
        update_config(config, changes)
        path.write_text(yaml.safe_dump(config))

    def append(self, file, text="\n# An edit.\n"):
        with (self.root / file).open("a") as stream:
            stream.write(text)

    def call(self, *arguments, cores=2, config="config/demo.yaml", **options):
        """Snakemake's arguments, and the options of its process."""
        return [*arguments, "--cores", str(cores), "--configfile", config], options

    def start(self, *arguments, **options):
        """Snakemake in a process of its own, for a test that signals it or reads along."""
        arguments, popen = self.call(*arguments, **options)
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments],
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **popen,
        )

    def run(self, *arguments, succeeds=True, **options):
        """Run Snakemake and return what it printed."""
        arguments, options = self.call(*arguments, **options)
        status, output = run_snakemake(arguments, self.root, **options)
        assert (status == 0) == succeeds, output[-6000:]
        return output

    def run_afresh(self, *arguments, **options):
        """As ``run``, but from the start of a new interpreter, as a user's run is."""
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=900)
        assert process.returncode == 0, output[-6000:]
        return output

    def follow(self, steps):
        """Run a guide's steps, with this environment in place of the one that ./run makes."""
        (self.root / "run").write_text('#!/bin/sh\nexec "$PYTHON" -m "$@"\n')
        (self.root / "run").chmod(0o755)
        shutil.copy(REPOSITORY / "pyproject.toml", self.root)
        for folder in ("tests", "benchmarks"):  # the tests take their oracles from the latter
            shutil.copytree(REPOSITORY / folder, self.root / folder)
        environment = {**os.environ, "PYTHON": sys.executable, "PYTHONPATH": str(self.root / "src")}
        ran = subprocess.run(
            ["bash", "-e", "-c", steps],
            cwd=self.root,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert ran.returncode == 0, ran.stdout[-6000:]
        return ran.stdout

    def log(self):
        """Snakemake's whole log of the last run."""
        return max(self.root.glob(".snakemake/log/*.log")).read_text()

    def ran(self, *arguments, **options):
        """Run Snakemake and return the jobs that it started."""
        self.run(*arguments, **options)
        return jobs_in(self.log())

    def planned(self, *arguments, **options):
        """The jobs of a dry run."""
        return jobs_in(self.run(*arguments, "--dry-run", **options))

    def table(self, name):
        return pd.read_csv(self.results / name, sep="\t")


def jobs_in(output):
    """For each rule that Snakemake reported with an output, the first output of each job."""
    jobs = defaultdict(set)
    pattern = r"^(?:local)?rule (\w+):\n(?:    input: .*\n)?    output: ([^,\n]+)"
    for rule, file in re.findall(pattern, output, flags=re.MULTILINE):
        jobs[rule].add(file.removeprefix("results/demo/"))
    return dict(jobs)


def solvers_in(files):
    return {re.search(r"(?:digits|piano)/(\w+)/", file)[1] for file in files}
