"""A one-solver run on one recording, and the things that can happen to it."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import soundfile
from support.checkout import Checkout

from sparsenmf.data.demo import compose, synthesise
from sparsenmf.data.notes import write_notes

TABLE = "results/mine/tables/piano.tsv"
LEVEL = "results/mine/level.txt"
FACTORS = "results/mine/piano/plain/joint-6/seed-0/factors.npz"
CONFIG = {
    "run": "mine",
    "papers": ["piano"],
    "synthetic": {"seeds": 0},
    "piano": {"edition": "own", "path": "music", "solvers": ["plain"], "joint_atoms": [6]},
}
CONFIG["piano"] |= {"piece_atoms": [], "timing": {"repeats": 0}}
# Each state has two values, and either gives other results. A file's two versions have equal
# lengths. Those added last are what a solver takes from elsewhere.
STATES = ("code", "option", "recording", "sweep")
STATES += ("helper", "by_path", "search_path", "data_file", "rule_constant")
SOLVER = """\
import importlib.util, os, pathlib, time

import lab_helper, lab_either

COST = "euclidean"


def solve(data, dictionary, activations, *, iterations: int = 1):
    if os.environ.get("MISHAP") == "fail":
        raise OSError("No space left on device")
    if os.environ.get("MISHAP") == "wait":
        pathlib.Path("waiting").write_text(str(os.getpid()))
        while pathlib.Path("waiting").exists():
            time.sleep(0.02)
    spec = importlib.util.spec_from_file_location("loose", "lab/loose.py")
    spec.loader.exec_module(loose := importlib.util.module_from_spec(spec))
    more = lab_helper.MORE + 2 * lab_either.MORE + 4 * loose.MORE
    more += 8 * int(pathlib.Path("lab/more.txt").read_text())
    for _ in range(iterations * {speed} + more):
        activations *= dictionary.T @ data / (dictionary.T @ dictionary @ activations + 1e-9)
        dictionary *= data @ activations.T / (dictionary @ activations @ activations.T + 1e-9)
        yield
"""
RULE = """\
LEVEL = {}

rule levelled:
    output:
        "results/mine/level.txt",
    run:
        Path(output[0]).write_text(str(LEVEL))
"""
_TEXTS = {
    "rule_constant": ("workflow/solvers/levelled.smk", RULE),
    "helper": ("lab-packages/lab_helper.py", "MORE = {}"),
    "by_path": ("lab/loose.py", "MORE = {}"),
    "data_file": ("lab/more.txt", "{}"),
}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Lab(Checkout):
    def __init__(self, root):
        super().__init__(root)
        self.results = root / "results" / "mine"
        self.solver = root / "src/sparsenmf/solvers/plain.py"
        self.flag = root / "waiting"
        self.state = dict.fromkeys(STATES, 0)

    @classmethod
    def set_up(cls, checkout, root, **state):
        lab = cls(checkout.copy(root).root)
        for folder in ("music", "lab", "lab-packages", "path-0", "path-1"):
            (root / folder).mkdir()
        for value in (0, 1):
            (root / f"path-{value}/lab_either.py").write_text(f"MORE = {value}")
        write_notes(compose(2, np.random.default_rng(1)), root / "music/piece.tsv")
        for name in STATES:
            lab.set(name, state.get(name, 0))
        return lab

    def set(self, name, value):
        """Files keep one old date throughout, so only their content tells that they changed."""
        self.state[name] = value
        file = {"code": self.solver, "recording": self.root / "music/piece.wav"}.get(name)
        if name == "search_path":
            return
        if name in _TEXTS:
            file = self.root / _TEXTS[name][0]
            file.write_text(_TEXTS[name][1].format(value))
        elif name == "code":
            file.write_text(SOLVER.format(speed=(1, 3)[value]))
        elif name == "recording":
            notes = compose(2, np.random.default_rng(1 + value))
            soundfile.write(file, synthesise(notes, 2, 8_000), 8_000)
        else:
            file = self.root / "mine.json"
            piano = CONFIG["piano"] | {"sweep": {"step_db": (5, 4)[self.state["sweep"]]}}
            options = {"plain": {"iterations": (2, 5)[self.state["option"]]}}
            file.write_text(json.dumps(CONFIG | {"piano": piano, "options": options}))
        os.utime(file, (1e9, 1e9))

    def toggle(self, name):
        self.set(name, 1 - self.state[name])

    def environment(self, **more):
        folders = ["src", "lab-packages", f"path-{self.state['search_path']}"]
        path = [*(str(self.root / folder) for folder in folders), os.environ.get("PYTHONPATH")]
        return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, path)), **more}

    def call(self, *arguments, mishap="", **options):
        environment = self.environment(MISHAP=mishap)
        arguments = arguments if arguments[:1] == ("factorize",) else (TABLE, LEVEL, *arguments)
        return super().call(*arguments, cores=1, config="mine.json", env=environment, **options)

    def outcome(self):
        files = (TABLE, LEVEL, "results/mine/measurements/piano_counts.tsv")
        return [(self.root / file).read_text() for file in files]

    def start_and_hold(self, once_planned=None):
        """Start a run and return it while the solver is at work, or once it has ended."""
        self.flag.unlink(missing_ok=True)
        process = self.start(mishap="wait")
        if once_planned:
            for line in process.stdout:
                if line.startswith("total "):
                    once_planned()
                    break
        wait_until(lambda: self.worker() or process.poll() is not None)
        return process

    def worker(self):
        """The process id of the solver that waits."""
        with suppress(OSError, ValueError):
            return int(self.flag.read_text())

    def release(self, process):
        self.flag.unlink(missing_ok=True)
        return process.communicate(timeout=300)[0]

    def unlock(self):
        shutil.rmtree(self.root / ".snakemake/locks", ignore_errors=True)

    def start_orphan(self):
        """A job with other options, as a cluster may still run for a Snakemake that has died."""
        settings = {"solver": "plain", "options": {"iterations": 9}}
        settings |= {"scope": "joint", "atoms": 6, "seed": 0}
        command = [sys.executable, "-m", "sparsenmf.pipeline", "experiments.piano.solving:learn"]
        command += ["--matrix", "results/mine/piano/matrix.npz", "--factors", FACTORS]
        return subprocess.Popen(
            [*command, "--settings", json.dumps(settings)],
            cwd=self.root,
            env=self.environment(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
