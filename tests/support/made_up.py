"""Made-up measurements in which every claim holds, for tests to bend and to report on."""

from pathlib import Path

import numpy as np
import pandas as pd

from sparsenmf import erb
from sparsenmf.experiments.digits.names import COLUMNS as DIGIT_COLUMNS
from sparsenmf.experiments.piano.names import COLUMNS as PIANO_COLUMNS
from sparsenmf.files import save_arrays, write_tsv

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = ROOT / "config" / "published"
KEYS = {
    "digits": ["solver", "constraint", "inner", "outer", "per_digit"],
    "piano": ["solver", "scope", "atoms"],
}
FIGURE_SETTINGS = [(5, 7, 5), (5, 7, 7)]
GAMMAS = np.arange(-45.0, -14, 5)
BEST_GAMMA = -30

# Each digit solver's error at J = 5 under constraint 2, its rise with J, and its seconds.
DIGIT_SOLVERS = {
    "gpsr_bb": (5.0, 0.3, 0.4),
    "psop": (4.0, 0.3, 3.0),
    "opl": (6.0, 1.0, 0.2),
    "lin_pg": (7.0, 1.0, 0.7),
    "multiplicative": (5.2, 0.3, 1.0),
    "scwa": (6.5, 1.0, 0.6),
}
PIANO_ROWS = {
    "hellinger": (58, 56, 54, 60),
    "kl": (58.5, 56, 54, 60),
    "itakura_saito": (59, 57, 55, 61),
    "hellinger_cd": (58.5,),
    "kl_cd": (59,),
    "nmf_l0": (62, 64, 65, 64),
    "hsc": (69, 71, 72, 66),
    "hit": (71, 73, 74, 68),
    "harmonic": (66, None, None, 67),
    "supervised": (74.5,),
}


def true_values():
    """The value of every cell, by the kind of evidence."""
    errors, times = {}, {}
    for solver, (error, rise, seconds) in DIGIT_SOLVERS.items():
        for setting in [*DIGIT_COLUMNS, *FIGURE_SETTINGS]:
            sparse = error + rise * (setting[2] - 5)
            errors[solver, 0, *setting], errors[solver, 2, *setting] = 2 * sparse, sparse
            if setting in FIGURE_SETTINGS:
                errors[solver, 1, *setting] = 1.5 * sparse
                times |= {(solver, c, *setting): seconds * (1, 1.6, 1.03)[c] for c in range(3)}
    for j, change in ((5, 1), (8, -1)):
        errors["gpsr_bb", 3, 6, 8, j] = errors["gpsr_bb", 2, 6, 8, j] + change
    return {
        "errors": errors,
        "times": times,
        "scores": {
            (solver, *column): score
            for solver, row in PIANO_ROWS.items()
            for column, score in zip(PIANO_COLUMNS, row, strict=False)
            if score
        },
        "iteration_times": {("kl",): 1, ("kl_cd",): 3, ("hellinger",): 1, ("hellinger_cd",): 4},
        "angles": {("multiplicative",): 12, ("nmf_l0",): 0.5},
        "edges": {("multiplicative",): 10, ("nmf_l0",): 0.1},
    }


def _sampled(cells, keys, unit, value, count, rng):
    rows = [
        (*key, index, mean * (1 + 0.01 * rng.standard_normal()))
        for key, mean in cells.items()
        for index in range(count)
    ]
    return pd.DataFrame(rows, columns=[*keys, unit, value])


def digit_runs(errors, runs=6, seed=0):
    rng = np.random.default_rng(seed)
    return _sampled(errors, KEYS["digits"], "run", "error_pct", runs, rng)


def piano_counts(scores, pieces=6, seeds=(0,), seed=0):
    """Counts whose F peaks at ``BEST_GAMMA``. Pieces differ much, and alike for every solver."""
    rng, rows = np.random.default_rng(seed), []
    for key, score in scores.items():
        for start in seeds:
            for piece in range(pieces):
                peak = score + 4 * np.cos(np.pi * piece) + 0.2 * rng.standard_normal()
                for labels, bonus in (("own", 0), ("truth", 3)):
                    for gamma in GAMMAS:
                        hits = round(100 * (peak + bonus - (gamma - BEST_GAMMA) ** 2 / 10))
                        counts = (hits, 10_000 - hits, 10_000 - hits)
                        rows.append((*key, start, labels, f"piece_{piece}", gamma, *counts))
    columns = [*KEYS["piano"], "seed", "labels", "piece", "gamma_db", "tp", "fp", "fn"]
    return pd.DataFrame(rows, columns=columns)


def frames(values):
    """The tabular measurements files, by stem."""
    rng = np.random.default_rng(1)
    controls = {("raw_pixels",): 4.2, ("blurred_pixels",): 2.2, ("pca",): 3.9}
    steps = _sampled(values["iteration_times"], ["solver"], "repeat", "step", 5, rng)
    timings = steps.merge(pd.DataFrame({"iteration": range(1, 6)}), how="cross")
    synthetic = [
        _sampled(values[name], ["solver"], "seed", column, 8, rng)
        for name, column in (("angles", "angle_deg"), ("edges", "edge_deg"))
    ]
    traces = [
        (solver, constraint, 5, step, seconds * step / 7, 9e4 / step**0.5, 5 + 20 / step)
        for (solver, constraint, _, _, j), seconds in values["times"].items()
        for step in range(1, 8)
        if j == 5
    ]
    columns = ["solver", "constraint", "per_digit", "iteration", "seconds", "cost", "error_pct"]
    return {
        "digits_runs": digit_runs(values["errors"]),
        "digits_controls": _sampled(controls, ["control"], "run", "error_pct", 6, rng),
        "digits_timings": _sampled(values["times"], KEYS["digits"], "repeat", "seconds", 5, rng),
        "digits_traces": pd.DataFrame(traces, columns=columns),
        "piano_counts": piano_counts(values["scores"]),
        "piano_timings": timings.assign(
            seconds=10 + timings["step"] * timings["iteration"], cost=100 / timings["iteration"]
        ),
        "synthetic": synthetic[0].merge(synthetic[1]),
    }


def write_measurements(folder, values):
    """Write every measurements file, and return their paths by stem."""
    rng = np.random.default_rng(2)
    roll = np.repeat(rng.random((88, 20)) < 0.05, 10, axis=1)
    true = np.eye(3) + 0.3
    arrays = {
        "digits_bases": {f"{key[0]}.{key[1]}": rng.random((20, 8, 8)) for key in values["times"]},
        "piano_example": {
            "solver": "hit",
            "piece": "piece_0",
            "dictionary": rng.random((398, 264)) ** 20,
            "pitches": rng.choice(erb.KEYS, 264),
            "centres": erb.centres()[:398],
            "salience": np.roll(roll, 2, axis=1) * 1.0,
            "maximum": 1.0,
            "roll": roll,
        },
        "synthetic_example": {
            "points": np.tile(true, 30) + 0.1 * rng.random((3, 90)),
            "true": true,
            "multiplicative": true - 0.2,
            "nmf_l0": true + 0.01,
        },
    }
    for stem, frame in frames(values).items():
        write_tsv(frame, folder / f"{stem}.tsv")
    for stem, stored in arrays.items():
        save_arrays(folder / f"{stem}.npz", **stored)
    return {path.stem: path for path in folder.iterdir()}
