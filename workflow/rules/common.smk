# The checked settings, and the helpers that every rule uses.

import json
import os
import re
import sys
from math import ceil

from snakemake.settings.types import DeploymentMethod

from sparsenmf.errors import InputError
from sparsenmf.experiments import experiment_names, part_of
from sparsenmf.pipeline.gate import Gate, stop
from sparsenmf.pipeline.planned import PlannedRun
from sparsenmf.pipeline.run import DOWNLOADS
from sparsenmf.pipeline.settings import over_defaults
from sparsenmf.pipeline.stamps import SOURCE, DataPath
from sparsenmf.pipeline.supervisor import Supervisor

if SOURCE != (CHECKOUT / "src").resolve():
    stop(f"sparsenmf was already imported from {SOURCE}. Import it after the module's `use rule`.")

ROOT = Path(os.path.relpath(CHECKOUT))
config = over_defaults(config, ROOT / "config" / "config.yaml")
try:
    PLANS = {name: part_of(name, "plan").Plan for name in experiment_names()}
    RUN = PlannedRun(config, ROOT, PLANS)
except (InputError, OSError) as error:
    stop(error)

GPUS = int(RUN.settings["device"] == "cuda")
BASE = RUN.base.tree  # results/<run>, which holds the jobs
OUT = RUN.out  # where the measurements and all that follows go
EXPERIMENT_RULES = [CHECKOUT / f"workflow/rules/{name}.smk" for name in RUN.experiments]
SOLVER_RULES = [CHECKOUT / f"workflow/solvers/{name}.smk" for name in RUN.methods.rules]

# With --sdm conda, jobs run in an environment made from the pins. Without it, in Snakemake's own.
ENVIRONMENT = str(CHECKOUT / "environment.yml")
PYTHON, PINS = sys.executable, None
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    from sparsenmf.pipeline.conda import pinned_environment

    PYTHON, (ENVIRONMENT, PINS) = "python", pinned_environment(ROOT / "requirements.txt")

GATE = Gate(workflow, PYTHON, PINS)
GATE.hooks = Supervisor(GATE, RUN).hooks()


def settings(**values):
    """A job's --settings: everything that it needs beside its files."""
    # Snakemake would take a {name} in a user's text for a wildcard.
    return re.sub(r'\{(?!["}])', r"\\u007b", json.dumps(values))


def any_of(names):
    """A wildcard constraint that matches exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def shipped(path):
    """A file of the checkout."""
    return str(ROOT / path)


def growing_with_input(base, per_input_mb, weight=None):
    """A resource: `base`, and an amount for each MB of input times `weight(wildcards)`."""

    def amount(wildcards, input, attempt):
        factor = per_input_mb * (weight(wildcards) if weight else 1)
        size_mb = sum(os.path.getsize(file) for file in input if os.path.isfile(file)) / 1e6
        return ceil(attempt * (base + factor * size_mb))

    return amount


def memory(base_mb, per_input_mb):
    return growing_with_input(base_mb, per_input_mb)


def minutes(base, per_input_mb, weight=None):
    return growing_with_input(base, per_input_mb, weight)


def needs(mb=(300, 10), time=(2, 0.05), weight=None):
    """Memory and minutes, each as a base and an amount for each MB of input."""
    return {"mem_mb": memory(*mb), "runtime": minutes(*time, weight)}


def size_mb(paths):
    """For a user's own files, which are no rule's input."""
    files = (file for path in paths for file in (Path(path), *Path(path).rglob("*")))
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


def all_cores(wildcards):
    """Timing jobs hold every core of a local run, so that no other job runs beside them."""
    return 1 if workflow.non_local_exec or workflow.remote_exec else workflow.cores


def stage(experiment, wildcards, name):
    """The settings that one stage of a job's cell uses."""
    setup, cell = experiment.locate(wildcards)
    return cell.stages(setup)[name]


def earlier(experiment, output):
    """An earlier stage's output for the same cell. A variant reuses the run's while it can."""

    def file(wildcards):
        setup, cell = experiment.locate(wildcards)
        return setup.file(cell, Path(output).stem)

    return file


def solver_settings(experiment, wildcards, gpus=0, **more):
    """The settings of a job that runs its cell's solver."""
    options = on_device(stage(experiment, wildcards, "factors"), gpus)
    return settings(solver=RUN.methods.solver_of[wildcards.solver], options=options, **more)


def gpus_for(wildcards):
    return int(RUN.methods[wildcards.solver].on_gpu)


def on_device(options, gpus):
    return {**options, "device": "cuda"} if gpus else options


def measured_rows(paper, name):
    """The rows of a measurement: the run's own, or under sensitivity_<name> its variants'."""
    setups = paper.variants if name.startswith("sensitivity") else [RUN.base]
    return [row for setup in setups for row in paper.rows(setup)]


def files_of(rows):
    return [file for file, _ in rows]


def labels_of(rows):
    return [labels for _, labels in rows]


def fetch_checksum(wildcards):
    return f"sha256:{RUN.manifest[wildcards.file].sha256}"


def fetch_settings(wildcards):
    return settings(entry=RUN.manifest[wildcards.file], mirror=RUN.settings["mirror"])


def target_files(target):
    return [file for each in RUN.experiments.values() for file in each.targets.get(target, [])]


wildcard_constraints:
    tree=any_of({tree for each in RUN.experiments.values() for tree in each.setups}),
    solver=any_of(RUN.methods.solver_of),
    part="[0-9]+",
