"""Draw the atoms of a factorization beside its cost."""

import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure, SubFigure

from sparsenmf.core.reading import distinctive_rows, profiles
from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path
from sparsenmf.solvers import find_solver

MAX_IMAGES, MAX_CURVES, MAX_NAMED_ROWS = 400, 48, 50
MAX_POINTS = 10_000  # of a curve; more would not show, and take minutes to draw


def draw_factors(
    dictionary: np.ndarray,
    costs: np.ndarray,
    names: list[str] | None,
    solver: str,
    options: dict[str, Any] | None,
    new_figure: Callable[..., Figure] = Figure,
    *,
    source: str = "",
    image_shape: tuple[int, ...] | None = None,
    order: Literal["C", "F"] = "C",
) -> Figure:
    """Show atoms as images if they are images, against their features' names, or as curves."""
    if image_shape and (len(image_shape) != 2 or math.prod(image_shape) != len(dictionary)):
        raise InputError(
            f"An atom has {len(dictionary):,} features, so it is no image of shape {image_shape}. "
            "Give a height and a width whose product is that."
        )
    atoms = dictionary / np.maximum(dictionary.max(axis=0), np.finfo(np.float32).tiny)
    figure = new_figure(figsize=(12, 7.5), layout="constrained")
    title = f"{source}{': ' * bool(source)}rank {atoms.shape[1]}, {solver}"
    figure.suptitle(title, parse_math=False)
    grid = figure.add_gridspec(1, 2, width_ratios=(2.6, 1))
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    image_shape = image_shape or square_image(atoms)
    is_short = len(atoms) <= MAX_NAMED_ROWS
    has_words = names and not all(name[:1].isdigit() for name in names)
    is_table = is_short or has_words or _is_ragged(atoms)
    rank, most = atoms.shape[1], MAX_IMAGES if image_shape or is_table else MAX_CURVES
    which = "Atoms" if rank <= most else f"The first {most} of {rank} atoms"
    left.suptitle(f"{which}, each scaled to its largest value")
    if image_shape:
        _draw_images(left, atoms[:, :most], image_shape, order)
    elif is_table:
        _draw_table(left, atoms[:, :most], names, which)
    else:
        _draw_curves(left, atoms[:, :most], names)

    ax = right.add_subplot(box_aspect=1)
    ax.plot(np.arange(1, len(costs) + 1), costs, marker="." if len(costs) < 50 else None)
    ax.set(title=_cost_title(solver, options), xlabel="iteration")
    ax.locator_params(axis="x", integer=True)
    if len(costs) and 0 < 10 * costs.min() < costs.max():
        ax.set_yscale("log")
    return figure


def _is_ragged(atoms: np.ndarray) -> bool:
    """Whether a step to the next feature is larger than a feature, as for terms and no spectrum."""
    return bool(np.abs(np.diff(atoms, axis=0)).mean() > atoms.mean())


def _cost_title(solver: str, options: dict[str, Any] | None) -> str:
    try:
        cost = find_solver(solver).cost_under(options or {})
    except InputError:  # a file from a solver that is not installed here
        return "Cost"
    return f"Cost ({cost})" if isinstance(cost, str) else f"Cost (beta {cost:g})"


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables have the names whole
        figure.savefig(partial, dpi=120)


def square_image(atoms: np.ndarray) -> tuple[int, int] | None:
    """In an image, a pixel is more like the one a whole line on than the one half a line on."""
    side = math.isqrt(len(atoms))
    if side < 8 or side**2 != len(atoms):
        return None
    whole, half = (np.abs(atoms[lag:] - atoms[:-lag]).mean() for lag in (side, side // 2))
    return (side, side) if whole < 0.8 * half else None


def _draw_images(
    panel: SubFigure, atoms: np.ndarray, shape: tuple[int, ...], order: Literal["C", "F"]
) -> None:
    count = atoms.shape[1]
    height, width = shape
    across = min(count, math.ceil(math.sqrt(1.3 * count * height / width)))
    sheet = np.full((math.ceil(count / across) * (height + 1), across * (width + 1)), np.nan)
    ax = panel.add_subplot()
    for index, atom in enumerate(atoms.T):
        top, left = index // across * (height + 1), index % across * (width + 1)
        sheet[top : top + height, left : left + width] = atom.reshape(shape, order=order)
        ax.text(left, top, str(index + 1), color="white", fontsize=7, va="top")
    ax.imshow(sheet, cmap="magma", vmin=0, vmax=1, interpolation="nearest")
    ax.set_axis_off()


def _draw_table(panel: SubFigure, atoms: np.ndarray, names: list[str] | None, which: str) -> None:
    features, count = atoms.shape
    rows, shown = np.arange(features), atoms
    ax = panel.add_subplot(xlabel="atom", ylabel="feature")
    if features > MAX_NAMED_ROWS:
        # Every atom's top feature, then every atom's second, and so on.
        in_turn = distinctive_rows(atoms, MAX_NAMED_ROWS)[0].ravel()
        rows = np.array(list(dict.fromkeys(in_turn))[:MAX_NAMED_ROWS])
        shares = profiles(atoms)[rows]
        order = np.argsort(shares.argmax(axis=1), kind="stable")
        rows, shares = rows[order], shares[order]
        shown = shares / np.maximum(shares.max(axis=1, keepdims=True), np.finfo(float).tiny)
        ax.set_ylabel(f"the {len(rows)} of {features:,} features that most set an atom apart")
        panel.suptitle(f"{which}, with each feature scaled to its largest share")
    extent = (0.5, count + 0.5, len(rows) - 0.5, -0.5)
    image = ax.imshow(shown, cmap="magma", vmin=0, vmax=1, aspect="auto", extent=extent)
    labels = [_short(names[row]) if names else str(row + 1) for row in rows]
    ax.set_yticks(range(len(rows)), labels, fontsize=8, parse_math=False)
    ax.locator_params(axis="x", integer=True, nbins=20, min_n_ticks=1)
    panel.colorbar(image, fraction=0.04)


def _draw_curves(panel: SubFigure, atoms: np.ndarray, names: list[str] | None) -> None:
    features, count = atoms.shape
    columns = np.array_split(np.arange(count), math.ceil(count / 16))
    ticks = np.linspace(0, features - 1, 4).round().astype(int)
    labels = [_short(names[tick]) if names else str(tick + 1) for tick in ticks]
    points = np.arange(0, features, math.ceil(features / MAX_POINTS))
    peaks = np.maximum.reduceat(atoms, points)
    for ax, indices in zip(panel.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        baselines = -1.15 * np.arange(len(indices))
        ax.plot(points, peaks[:, indices] + baselines, color="C0", linewidth=0.8)
        ax.set_yticks(baselines, indices + 1)
        ax.set_xticks(ticks, labels, parse_math=False)
        ax.set(xlabel="feature", ylabel="atom" if indices[0] == 0 else "")


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= 30 else name[:29] + "…"
