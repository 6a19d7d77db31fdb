"""The digits paper's Figures 1 and 2, its basis images, and progress against time."""

import textwrap
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sparsenmf.experiments.digits.names import CONSTRAINTS, Setting, describe_setting
from sparsenmf.report.looks import colour, look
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

_FILLS = {0: 0.3, 1: 0.62, 2: 1.0, 3: 0.0}  # opacity of each constraint's bars
_SHOWN_ATOMS = (2, 8)  # rows and columns of basis images in a panel


def drawings(paper: Paper, data: Mapping[str, Any]) -> dict[str, Callable[[], Figure]]:
    """How to draw each picture from the measurements and tables in ``data``."""
    errors, settings = data["digits"], list(map(tuple, paper.scope["figure_settings"]))
    shown = errors[errors["constraint"].isin(paper.scope["figure_constraints"])]
    bars = (shown, data.get("digits_times"), data.get("digits_controls"))
    first = settings[0]
    return {
        "digits_bases": lambda: basis_images(data["digits_bases"], first),
        "digits_cost_time": lambda: against_time(data["digits_traces"], "cost", first),
        "digits_error_time": lambda: against_time(data["digits_traces"], "error_pct", first),
        "digits_agreement": lambda: against_published(paper, errors, logarithmic=True),
        **{
            f"digits_figure{number}": partial(error_and_time, number, setting, *bars)
            for number, setting in enumerate(settings, 1)
        },
    }


def _at(table: pd.DataFrame, setting: Setting) -> pd.DataFrame:
    return table[(table[["inner", "outer", "per_digit"]] == list(setting)).all(axis="columns")]


def _bars(
    axes: Axes, rows: pd.DataFrame, columns: list[str], solvers: list[str], constraints: list[int]
) -> list[float]:
    """Draw one bar a row, from the columns value, low and high. Return the bars' positions."""
    width = 0.82 / len(constraints)
    offsets = rows["constraint"].map(constraints.index) - (len(constraints) - 1) / 2
    places = (rows["solver"].map(solvers.index) + width * offsets).tolist()
    value, low, high = (rows[column].to_numpy() for column in columns)
    axes.bar(
        places,
        value,
        0.92 * width,
        color=[(colour(row.solver), _FILLS[row.constraint]) for row in rows.itertuples()],
        edgecolor=[colour(solver) for solver in rows["solver"]],
        linewidth=0.6,
        yerr=error_bars(value, low, high),
        error_kw={"elinewidth": 0.8, "capsize": 1.8, "capthick": 0.8},
    )
    axes.set_xticks(places, rows["constraint"].tolist(), minor=True)
    axes.xaxis.remove_overlapping_locs = False
    axes.set_xticks(range(len(solvers)), [textwrap.fill(label(name), 14) for name in solvers])
    axes.tick_params(axis="x", which="minor", length=0, labelsize=7, labelcolor=GREY)
    axes.tick_params(axis="x", which="major", length=0, pad=14)
    axes.set_xlim(-0.55, len(solvers) - 0.45)
    axes.grid(axis="y")
    return places


def error_and_time(
    number: int,
    setting: Setting,
    errors: pd.DataFrame,
    times: pd.DataFrame | None,
    controls: pd.DataFrame | None,
) -> Figure:
    rows = _at(errors, setting)
    solvers, constraints = in_table_order(rows["solver"]), sorted(set(rows["constraint"]))
    title = f"Digits, Figure {number}: error and time ({describe_setting(*setting)})"
    figure = new_figure(title, 3.0 if times is None else 5.0)
    panels = figure.subplots(1 if times is None else 2, squeeze=False)[:, 0]

    places = _bars(panels[0], rows, ["error_pct", "low_pct", "high_pct"], solvers, constraints)
    panels[0].set_ylabel("Error (%)")
    if rows["published_pct"].notna().any():
        style = {"ls": "", "marker": "D", "mfc": "white", "mec": "black", "mew": 0.8}
        panels[0].plot(places, rows["published_pct"], label="Published", zorder=4, **style)
    if controls is not None:
        for error in controls.loc[controls["control"] == "raw_pixels", "error_pct"]:
            panels[0].axhline(error, color="black", lw=0.7, ls="--", label="Raw pixels, no NMF")
    if times is not None:
        columns = ["seconds", "low_seconds", "high_seconds"]
        _bars(panels[1], _at(times, setting), columns, solvers, constraints)
        panels[1].set(ylabel="CPU time (s)", ylim=(0, None))

    fills = [
        Patch(facecolor=(GREY, _FILLS[c]), edgecolor=GREY, lw=0.6, label=f"{c}: {CONSTRAINTS[c]}")
        for c in constraints
    ]
    handles = [*fills, *panels[0].get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


def _mosaic(atoms: np.ndarray) -> np.ndarray:
    """Tile the first atoms, each scaled to its own maximum, with NaN between them."""
    rows, columns = _SHOWN_ATOMS
    _, height, width = atoms.shape
    tiles = np.full((rows * columns, height + 1, width + 1), np.nan)
    shown = atoms[: len(tiles)]
    peaks = shown.max(axis=(1, 2), keepdims=True)
    tiles[: len(shown), :-1, :-1] = shown / np.where(peaks > 0, peaks, 1)
    grid = tiles.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return grid.reshape(rows * (height + 1), -1)[:-1, :-1]


def basis_images(bases: Mapping[str, np.ndarray], setting: Setting) -> Figure:
    cases = {tuple(name.rsplit(".", 1)): atoms for name, atoms in bases.items()}
    solvers = in_table_order(solver for solver, _ in cases)
    constraints = sorted({constraint for _, constraint in cases})
    height = 0.75 + len(solvers) * 1.7 / max(len(constraints), 2)
    figure = new_figure(f"Digits: basis images ({describe_setting(*setting)})", height)
    panels = figure.subplots(len(solvers), len(constraints), squeeze=False)
    for (row, column), axes in np.ndenumerate(panels):
        axes.set(xticks=[], yticks=[], frame_on=False)
        if (atoms := cases.get((solvers[row], constraints[column]))) is not None:
            axes.imshow(_mosaic(atoms), cmap="gray", vmin=0, vmax=1, interpolation="none")
    for axes, solver in zip(panels[:, 0], solvers, strict=True):
        axes.set_ylabel(textwrap.fill(label(solver), 14), rotation=0, ha="right", va="center")
    for axes, constraint in zip(panels[0], constraints, strict=True):
        axes.set_title(f"{constraint}: {CONSTRAINTS[int(constraint)]}")
    return figure


def against_time(traces: pd.DataFrame, column: str, setting: Setting) -> Figure:
    """``cost`` or ``error_pct`` after each outer step, one panel a constraint."""
    name, unit = ("squared error", "½‖Y − AX‖²") if column == "cost" else ("error", "%")  # noqa: RUF001
    figure = new_figure(f"Digits: {name} against time ({describe_setting(*setting)})", 3.0)
    groups = traces.groupby("constraint")
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (constraint, rows) in zip(panels, groups, strict=True):
        for solver, trace in rows.sort_values("iteration").groupby("solver"):
            axes.plot(trace["seconds"], trace[column], **look(solver), markersize=3)
        axes.set(title=f"{constraint}: {CONSTRAINTS[constraint]}", xlabel="CPU time (s)")
        axes.grid()
    log_axis(panels[0], "x")
    log_axis(panels[0], "y")
    panels[0].set_ylabel(f"{name.capitalize()} ({unit})")
    solver_legend(figure, in_table_order(traces["solver"]), "outside lower center", 6)
    return figure
