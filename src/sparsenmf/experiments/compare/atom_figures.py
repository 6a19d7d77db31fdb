"""A data set's atoms from the first start, at its lowest rank: images, spectra or top features."""

from math import ceil, sqrt
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sparsenmf.experiments.compare.contest import Contest, Problem, Result
from sparsenmf.experiments.compare.figures import add_legend, panels, say_empty
from sparsenmf.experiments.compare.metrics.angle import match
from sparsenmf.report.looks import look
from sparsenmf.report.names import label

_MOST_IMAGES, _MOST_PANELS, _TOP_FEATURES = 64, 12, 8

Atoms = dict[str, np.ndarray]  # by solver: features x atoms of unit length, the strongest first


def atoms_of(contest: Contest, name: str, dataset: Path) -> Figure:
    about = contest.datasets[name]
    problem = Problem(name, about["ranks"][0])
    results, title = contest.finished(problem), f"{name}, rank {problem.rank}"
    if not results:
        figure, (axes,) = panels(title, 1, 1, 0.5)
        say_empty(axes)
        return figure
    atoms = {solver: result.batches[0].array("atoms") for solver, result in results.items()}
    named = [solver for solver in contest.plan["candidates"] if solver in results]
    lead = named[0] if named else min(results, key=lambda solver: results[solver].traces[0].cost)
    with np.load(dataset) as known:
        if about["kind"] == "images":
            return _images(title, atoms, known["pixels"])
        if about["kind"] == "spectra":
            return _spectra(title, atoms, lead, known.get("true_atoms"))
        return _features(title, atoms, lead, results[lead], known.get("feature_names"))


def _images(title: str, atoms: Atoms, pixels: np.ndarray) -> Figure:
    count = min(next(iter(atoms.values())).shape[1], _MOST_IMAGES)
    columns = ceil(sqrt(count))
    rows, across = ceil(count / columns), min(ceil(len(atoms) / ceil(len(atoms) / 4)), 4)
    aspect = rows * (pixels.shape[0] + 1) / (columns * (pixels.shape[1] + 1))
    title = f"{title}: the {count} strongest atoms from the first start. Dark is large."
    figure, grid = panels(title, len(atoms), across, min(7 / across * aspect, 3) + 0.1)
    for axes, (solver, own) in zip(grid, atoms.items(), strict=True):
        tiles = np.full((rows * columns, *np.add(pixels.shape, 1)), np.nan)
        scaled = own[:, :count] / own[:, :count].max(axis=0).clip(min=1e-30)
        tiles[:count, :-1, :-1] = scaled.T[:, pixels]
        mosaic = np.block([list(row) for row in np.split(tiles, rows)])
        axes.set(title=label(solver), xticks=[], yticks=[], facecolor="#c9d3dc")
        axes.imshow(mosaic, "gray_r", vmin=0, vmax=1, interpolation="none")
        axes.spines[:].set_visible(False)
    return figure


def _partners(wanted: np.ndarray, own: np.ndarray) -> dict[int, np.ndarray]:
    """For each wanted atom that gets one, the atom that is matched to it."""
    places, partners, _ = match(wanted, own)
    return dict(zip(places.tolist(), own.T[partners], strict=True))


def _in_use(atoms: np.ndarray) -> np.ndarray:
    return atoms[:, atoms.any(axis=0)]


def _spectra(title: str, atoms: Atoms, lead: str, truth: np.ndarray | None) -> Figure:
    wanted = _in_use(atoms[lead]) if truth is None else truth / np.linalg.norm(truth, axis=0)
    source = f"{label(lead)}'s" if truth is None else "the true ones (wide, grey)"
    title = f"{title}: atoms from the first start, matched to {source}"
    figure, grid = panels(title, min(wanted.shape[1], _MOST_PANELS), 3, 2.2)
    for turn, (solver, own) in enumerate(atoms.items()):
        partners, marks = _partners(wanted, own), (0.4 * turn / len(atoms), 0.4)
        for place, axes in enumerate(grid):
            if place in partners:
                axes.plot(partners[place], **look(solver), lw=0.8, ms=3, markevery=marks)
    for place, axes in enumerate(grid):
        axes.set(title=f"Atom {place + 1}", xlabel="Band", ylim=(0, None))
        axes.set_ylabel("Weight, at unit length" * (place % 3 == 0))
        if truth is not None:
            axes.plot(wanted[:, place], color="#d0d0d0", lw=4.5, zorder=1)
            axes.autoscale(axis="y")
    add_legend(figure, list(atoms))
    return figure


def _features(
    title: str, atoms: Atoms, lead: str, result: Result, names: np.ndarray | None
) -> Figure:
    wanted = _in_use(atoms[lead])
    count = min(wanted.shape[1], _MOST_PANELS)
    title = (
        f"{title}: the top features of {label(lead)}'s {count} strongest atoms from the first "
        "start (bars), and their weights in each solver's matching atom"
    )
    figure, grid = panels(title, count, 4 if count == 4 or count > 9 else 3, 1.75)
    partners = {solver: _partners(wanted, own) for solver, own in atoms.items()}
    for place, axes in enumerate(grid):
        top = np.argsort(-wanted[:, place], kind="stable")[:_TOP_FEATURES]
        texts = [f"no. {n + 1}" if names is None else _short(names[n]) for n in top]
        rows = np.arange(len(top))
        axes.barh(rows, wanted[top, place], color="#dde1e5")
        for turn, (solver, own) in enumerate(partners.items()):
            if place in own:
                shift = 0.6 * ((turn + 0.5) / len(atoms) - 0.5)
                axes.plot(own[place][top], rows + shift, **look(solver), ls="", ms=2.2)
        kind = result.batches[0].atom_classes[place]
        axes.set_yticks(rows, texts, size=7)
        axes.set(ylim=(len(top) - 0.4, -0.6))
        subtitle = f"\nclass {_short(kind, 15)}" if kind else ""
        axes.set_title(f"Atom {place + 1}{subtitle}", size=7.5)
        axes.tick_params(axis="x", labelsize=7)
    add_legend(figure, list(atoms), ls="")
    return figure


def _short(text: str, most: int = 16) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
