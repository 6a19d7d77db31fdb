"""The piano results as pictures: scores, thresholds, progress against time, atoms and a roll."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sparsenmf.erb import FRAME_SECONDS, KEYS
from sparsenmf.experiments.piano.names import describe_column
from sparsenmf.experiments.piano.recovery_figure import recovery
from sparsenmf.experiments.piano.report import count_arrays
from sparsenmf.piano.scoring import above, f_measure, frame_counts
from sparsenmf.report.looks import look
from sparsenmf.report.names import in_table_order, label
from sparsenmf.report.paper import Paper
from sparsenmf.report.scatter import against_published
from sparsenmf.report.style import (
    GREY,
    error_bars,
    log_axis,
    new_figure,
    solver_legend,
)

_OUTCOMES = {"Hits": "#0072B2", "Misses": "#BBBBBB", "False alarms": "#D55E00"}
_COST_NAMES = {"kl": "KL divergence", "hellinger": "Hellinger distance"}
_RANGE_DB = 40


def drawings(paper: Paper, data: Mapping[str, Any]) -> dict[str, Callable[[], Figure]]:
    """How to draw each picture from the measurements and tables in ``data``."""
    return {
        "piano_figure1": lambda: recovery(data["synthetic"], data["synthetic_example"]),
        "piano_scores": lambda: scores(data["piano"]),
        "piano_threshold": lambda: against_threshold(data["piano_counts"]),
        "piano_atoms": lambda: atoms_by_pitch(data["piano_example"]),
        "piano_roll": lambda: piano_roll(data["piano_example"], data["piano"]),
        "piano_cost_time": lambda: cost_against_time(data["piano_timings"]),
        "piano_agreement": lambda: against_published(paper, data["piano"]),
    }


def _heading(scope: str, atoms: int) -> str:
    return describe_column(scope, atoms).capitalize().replace(", ", ",\n")


def scores(table: pd.DataFrame) -> Figure:
    """Table 1 with its intervals, one panel a column."""
    solvers, columns = in_table_order(table["solver"]), table.groupby(["scope", "atoms"])
    figure = new_figure("Piano: frame F of every cell", 1.3 + 0.22 * len(solvers))
    panels = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False)[0]
    published: dict[str, Any]
    published = {"ls": "", "marker": "|", "color": "black", "markersize": 10, "mew": 1.2}
    for axes, (column, rows) in zip(panels, columns, strict=True):
        for row in rows.itertuples():
            place = solvers.index(row.solver)
            bars = error_bars(row.f_pct, row.low_pct, row.high_pct)
            axes.errorbar(row.f_pct, place, xerr=bars, **look(row.solver), markersize=5)
            axes.plot(row.published_pct, place, **published)
        axes.set(title=_heading(*column), xlabel="F (%)")
        axes.grid()
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(solvers)), [label(solver) for solver in solvers])
    panels[0].set_ylim(len(solvers) - 0.4, -0.6)
    handles = [Line2D([], [], color=GREY, marker="o", label="Measured, with 95% interval")]
    if table["published_pct"].notna().any():
        handles.append(Line2D([], [], label="Published", **published))
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def against_threshold(counts: pd.DataFrame) -> Figure:
    gammas, cells = np.unique(counts["gamma_db"]), count_arrays(counts)
    columns = sorted({key[1:] for key in cells})
    figure = new_figure("Piano: frame F against the threshold", 3.4)
    panels = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
    for (solver, scope, atoms), cell in cells.items():
        curve = f_measure(cell.sum(axis=1)).mean(axis=0)
        axes = panels[columns.index((scope, atoms))]
        axes.plot(gammas, curve, **look(solver), markevery=[curve.argmax()], lw=1)
    for axes, column in zip(panels, columns, strict=True):
        axes.set(title=_heading(*column), xlabel="Threshold (dB)")
        axes.grid()
    panels[0].set_ylabel("F (%)")
    solver_legend(figure, in_table_order(counts["solver"]), "outside lower center", 5)
    return figure


def cost_against_time(timings: pd.DataFrame) -> Figure:
    """One panel for each cost, or for each solver where the measurements name no cost."""
    costs = timings.get("cost_name", timings["solver"]).groupby(timings["solver"]).first()
    means = timings.groupby(["solver", "iteration"], as_index=False)[["seconds", "cost"]].mean()
    groups = means.groupby(means["solver"].map(costs))
    figure = new_figure("Piano: cost against time", 3.3)
    panels = figure.subplots(1, len(groups), squeeze=False)[0]
    for axes, (cost, rows) in zip(panels, groups, strict=True):
        for solver, trace in rows.groupby("solver"):
            axes.plot(trace["seconds"], trace["cost"], **look(solver), markevery=[0, -1])
        name, *weights = cost.split(", ")
        title = ", ".join([_COST_NAMES.get(name, name), *weights])
        axes.set(title=title, xlabel="CPU time (s)", xlim=(0, None))
        log_axis(axes, "y")
        axes.grid()
    panels[0].set_ylabel("Cost (sum over bins and frames)")
    solver_legend(figure, in_table_order(means["solver"]), "outside lower center", 5)
    return figure


def _octaves(lowest: int, highest: int) -> dict[int, str]:
    return {pitch: f"C{pitch // 12 - 1}" for pitch in range(lowest, highest + 1) if pitch % 12 == 0}


def atoms_by_pitch(example: Mapping[str, np.ndarray]) -> Figure:
    order = np.argsort(example["pitches"], kind="stable")
    atoms, pitches = example["dictionary"][:, order], example["pitches"][order]
    centres, peaks = example["centres"], atoms.max(axis=0)
    levels = 20 * np.log10(np.maximum(atoms / np.where(peaks > 0, peaks, 1), 1e-9))
    name = label(str(example["solver"]))
    figure = new_figure(f"Piano: the {len(order)} atoms of {name}, sorted by pitch label", 4.0)
    axes = figure.subplots()
    # Few levels keep the file small, and the eye sees no more.
    shades = ListedColormap(["white", *colormaps["magma_r"](np.linspace(0.03, 1, 9))])
    image = axes.imshow(
        levels, shades, aspect="auto", interpolation="none", vmin=-_RANGE_DB, vmax=0, origin="lower"
    )
    marks = [hertz for hertz in (100, 200, 500, 1000, 2000, 5000, 10_000) if hertz < centres[-1]]
    axes.set_yticks(np.interp(marks, centres, np.arange(len(centres))), [f"{m:,}" for m in marks])
    octaves = _octaves(pitches.min(), pitches.max())
    firsts = np.searchsorted(pitches, list(octaves))
    apart = np.diff(firsts, append=2 * len(order)) > len(order) / 30  # no overlapping labels
    axes.set_xticks(firsts[apart] - 0.5, np.array(list(octaves.values()))[apart])
    axes.set(xlabel="Atoms, by pitch label", ylabel="Frequency (Hz, ERB scale)")
    figure.colorbar(image, label="Level against the atom's peak (dB)", aspect=30, pad=0.02)
    return figure


def piano_roll(example: Mapping[str, np.ndarray], table: pd.DataFrame) -> Figure:
    """One piece at the threshold that is best for its cell over all pieces."""
    solver, salience, truth = str(example["solver"]), example["salience"], example["roll"] > 0
    cells = table[(table["solver"] == solver) & (table["atoms"] == len(example["pitches"]))]
    gamma = cells["gamma_db"].iloc[0]
    heard = above(salience, gamma, float(example["maximum"]))
    outcomes = [heard & truth, ~heard & truth, heard & ~truth]
    title = f"Piano: {example['piece']} transcribed by {label(solver)}"
    figure = new_figure(title, 3.9)
    axes = figure.subplots()
    axes.imshow(
        np.select(outcomes, [1, 2, 3]),
        ListedColormap(["white", *_OUTCOMES.values()]),
        aspect="auto",
        interpolation="none",
        vmin=-0.5,
        vmax=3.5,
        origin="lower",
        extent=(0, truth.shape[1] * FRAME_SECONDS, KEYS[0] - 0.5, KEYS[-1] + 0.5),
    )
    used = KEYS[(heard | truth).any(axis=1)]
    lowest, highest = (used[0] - 2, used[-1] + 2) if len(used) else (KEYS[0], KEYS[-1])
    octaves = _octaves(lowest, highest)
    axes.set_yticks(list(octaves), list(octaves.values()))
    axes.set(xlabel="Time (s)", ylabel="Pitch", ylim=(lowest, highest))
    score = f_measure(frame_counts(truth, heard))
    axes.set_title(f"Threshold {gamma:.1f} dB; F on this piece {score:.1f}%", loc="left")
    handles = [
        Patch(color=shade, label=f"{name}: {outcome.sum():,}")
        for (name, shade), outcome in zip(_OUTCOMES.items(), outcomes, strict=True)
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure
