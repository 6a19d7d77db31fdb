"""The piano paper's Figure 1: which atoms plain and 1-sparse NMF find in a cone of points."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sparsenmf.report.estimates import estimate_mean, interval
from sparsenmf.report.looks import colour, look
from sparsenmf.report.style import NOT_ON_DATA, error_bars, new_figure

_NAMES = {"multiplicative": "Plain NMF", "nmf_l0": "1-sparse NMF"}


def _draw_cone(axes: Axes, example: Mapping[str, np.ndarray]) -> None:
    """Look down the cone's axis: each direction lies at its angle from the axis."""
    true = example["true"]
    centre = true.mean(axis=1) / np.linalg.norm(true.mean(axis=1))
    plane = np.linalg.svd(true - np.outer(centre, centre @ true))[0][:, :2]

    def seen(vectors: np.ndarray) -> np.ndarray:
        across = plane.T @ (vectors - np.outer(centre, centre @ vectors))
        angles = np.degrees(np.arctan2(np.linalg.norm(across, axis=0), centre @ vectors))
        bearings = np.arctan2(across[1], across[0])
        return angles * np.array([np.cos(bearings), np.sin(bearings)])

    axes.plot(*seen(example["points"]), ".", color="#AAAAAA", mew=0, label="Points")
    axes.plot(*seen(true), "o", mfc="none", mec="black", markersize=11, label="True atoms")
    for solver, name in _NAMES.items():
        atoms = seen(example[solver])
        axes.plot(*atoms, ls="", **look(solver), markersize=5.5, label=name)
        axes.fill(*atoms, fill=False, edgecolor=colour(solver), lw=0.7, ls="--")
    axes.set(xlabel="Degrees from the axis", ylabel="Degrees from the axis")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title("One problem, seen along the cone's axis")


def recovery(angles: pd.DataFrame, example: Mapping[str, np.ndarray]) -> Figure:
    figure = new_figure("Piano, Figure 1: recovering known atoms from synthetic points", 3.5)
    figure.set_gid(NOT_ON_DATA)
    cone, bars = figure.subplots(1, 2, width_ratios=[1.7, 1])
    _draw_cone(cone, example)
    for place, solver in enumerate(_NAMES):
        values = angles.loc[angles["solver"] == solver, "angle_deg"].to_numpy()
        mean = estimate_mean(values)
        spread = error_bars(mean[0], *interval(mean))
        bars.bar(place, mean[0], 0.6, color=colour(solver), yerr=spread, capsize=3)
        bars.scatter(place + np.linspace(-0.22, 0.22, len(values)), values, s=4, color="black")
    bars.set_xticks(range(len(_NAMES)), list(_NAMES.values()))
    bars.set(ylabel="Angle to the true atoms (degrees)", title=f"{len(values)} problems")
    bars.set_ylim(bottom=0)
    bars.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=4)
    return figure
