"""The long-form result tables: each cell with its interval, beside the published figure."""

import numpy as np
import pandas as pd

from sparsenmf.piano.scoring import best_f, heldout_f
from sparsenmf.report import measurements
from sparsenmf.report.estimates import Cells, interval, unit_count
from sparsenmf.report.papers import KEYS, SCORES, in_paper_order


def _summarise(cells: Cells, keys: list[str], units: str, names: list[str]) -> pd.DataFrame:
    """One row a cell: its key, the count of units, and the value, low and high under ``names``."""
    rows = [(*key, unit_count(cell), cell[0], *interval(cell)) for key, cell in cells.items()]
    table = pd.DataFrame(rows, columns=[*keys, units, *names])
    percentages = [name for name in names if name.endswith("_pct")]
    table[percentages] = table[percentages].clip(0, 100)  # few units can give a wider interval
    return table


def _in_order(paper: str, table: pd.DataFrame) -> pd.DataFrame:
    places = {name: place for place, name in enumerate(in_paper_order(table["solver"]))}
    within = ["constraint", "per_digit", "inner", "outer"] if paper == "digits" else KEYS[paper][1:]
    return table.sort_values(
        ["solver", *within],
        key=lambda column: column.map(places) if column.name == "solver" else column,
        ignore_index=True,
    )


def _beside_published(
    paper: str, table: pd.DataFrame, published: pd.DataFrame | None, edition: str
) -> pd.DataFrame:
    figures = measurements.published_scores(paper, published)
    keys = table[KEYS[paper]].itertuples(index=False, name=None)
    table = table.assign(published_pct=np.array([figures[key][0] for key in keys]))
    table = table.assign(difference=table[SCORES[paper]] - table["published_pct"], data=edition)
    return _in_order(paper, table).round(3)


def digits_table(runs: pd.DataFrame, published: pd.DataFrame | None, edition: str) -> pd.DataFrame:
    errors = measurements.digit_errors(runs)
    table = _summarise(errors, KEYS["digits"], "runs", ["error_pct", "low_pct", "high_pct"])
    return _beside_published("digits", table, published, edition)


def times_table(timings: pd.DataFrame, edition: str) -> pd.DataFrame:
    """CPU seconds at the figures' settings: apart from the errors, which a seed fixes."""
    times = measurements.digit_times(timings)
    table = _summarise(times, KEYS["digits"], "repeats", ["seconds", "low_seconds", "high_seconds"])
    return _in_order("digits", table).round(5).assign(data=edition)


def controls_table(controls: pd.DataFrame, runs: pd.DataFrame, edition: str) -> pd.DataFrame:
    """Each control's error, and its paired difference from the run's best NMF cell."""
    errors = measurements.mean_cells(controls, ["control"], "run", "error_pct")
    best = min(measurements.digit_errors(runs).values(), key=lambda cell: cell[0])
    gaps = Cells({key: cell - best for key, cell in errors.items()})
    keys = ["control"]
    table = _summarise(errors, keys, "runs", ["error_pct", "low_pct", "high_pct"]).merge(
        _summarise(gaps, keys, "runs", ["above_best_nmf", "above_low", "above_high"])
    )
    return table.sort_values("error_pct", ignore_index=True).round(3).assign(data=edition)


def _operating_point(counts: np.ndarray, gammas: np.ndarray) -> dict[str, float]:
    """One seed's scores at its best threshold. ``counts`` is pieces x thresholds x 3."""
    score, best = best_f(counts)
    hits, false_alarms, misses = counts[:, best].sum(axis=0)
    return {
        "f": score,
        "f_heldout_pct": heldout_f(counts) if len(counts) > 1 else np.nan,
        "precision_pct": 100 * hits / max(hits + false_alarms, 1),
        "recall_pct": 100 * hits / max(hits + misses, 1),
        "gamma_db": gammas[best],
    }


def piano_table(counts: pd.DataFrame, published: pd.DataFrame | None, edition: str) -> pd.DataFrame:
    """Every score is a mean over seeds. ``f_ceiling_pct`` labels the atoms from the truth."""
    gammas = np.unique(counts["gamma_db"])
    ceilings = measurements.count_arrays(counts, "truth")
    details = []
    for key, cell in measurements.count_arrays(counts).items():
        seeds = pd.DataFrame([_operating_point(seed, gammas) for seed in cell])
        ceiling = measurements.pooled_f(ceilings[key])[0] if key in ceilings else np.nan
        details.append(
            dict(zip(KEYS["piano"], key, strict=True))
            | seeds.drop(columns="f").mean().to_dict()
            | {"f_ceiling_pct": ceiling, "seeds": len(seeds), "f_seed_sd": seeds["f"].std()}
        )
    scores = measurements.piano_scores(counts)
    table = _summarise(scores, KEYS["piano"], "pieces", ["f_pct", "low_pct", "high_pct"])
    return _beside_published("piano", table.merge(pd.DataFrame(details)), published, edition)
