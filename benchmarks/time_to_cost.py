"""Run a contest in contests/, and give its times to the cost at which scikit-learn ends.

A start from which sparsenmf does not reach that cost counts as a ratio of zero in the median.
"""

import json
import subprocess
import sys
from collections.abc import Iterator

import numpy as np

from benchmarks.inputs import ROOT, Inputs
from benchmarks.timing import Row, duration, span
from sparsenmf.experiments.compare.contest import Contest

NEARNESS = 1e-3
_NAMES = {"tdt2": "TDT2", "cbcl": "CBCL", "piano": "Piano ERBT"}


def measure(name: str, inputs: Inputs) -> Iterator[Row]:
    folder = inputs.scratch / "contests"
    folder.mkdir(exist_ok=True)
    np.save(folder / "piano.npy", inputs.spectrogram[:, ::3])
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "compare_record",
        "--cores",
        "2",
        "--quiet",
        "all",
    ]
    command += ["--snakefile", str(ROOT / "Snakefile"), "--directory", str(folder)]
    command += ["--configfile", str(ROOT / "benchmarks" / "contests" / f"{name}.yaml")]
    subprocess.run([*command, "--config", f"mirror={inputs.scratch}"], check=True)
    results = folder / "results" / f"speed-{name}" / "compare"
    plan = json.loads((results / "run.json").read_bytes())["contest"]
    return rows(Contest(plan, results.rglob("scores.npz")))


def rows(contest: Contest) -> Iterator[Row]:
    beta = contest.plan["solvers"]["ours"]["options"].get("beta")
    for problem, results in contest.results.items():
        if failures := [result.reason for result in results.values() if result.reason]:
            raise RuntimeError(f"On {problem.dataset}: {failures[0]}")
        goals = [(1 + NEARNESS) * trace.cost for trace in results["theirs"].traces]
        ours, theirs = (
            [trace.spent_until(goal, "seconds") for trace, goal in zip(its, goals, strict=True)]
            for its in (results["ours"].traces, results["theirs"].traces)
        )
        ratios = np.divide(theirs, ours)
        notes = [span(ratios[ratios > 0], "{:.3g}")] if ratios.any() else []
        if lost := np.count_nonzero(ratios == 0):
            notes.append(f"{lost} of {len(ratios)} starts did not get there")
        work = f"{_NAMES.get(problem.dataset, problem.dataset.capitalize())}, rank {problem.rank}"
        yield Row(
            work if beta is None else f"{work}, beta {beta:g}",
            "times as fast",
            float(np.median(ratios)),
            seconds=float(np.median(ours)),
            against=f"scikit-learn {duration(float(np.median(theirs)))}",
            note="; ".join(notes),
        )
