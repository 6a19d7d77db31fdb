"""How the page shows an atom: as an image, a curve, a mutation spectrum, or its top features."""

from collections.abc import Callable
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from sparsenmf.cli.findings import Findings
from sparsenmf.cli.markup import shades, tag
from sparsenmf.core.picture import square_image
from sparsenmf.core.reading import distinctive_rows
from sparsenmf.core.spelling import mutation

IMAGE_SIDE = 240
_TOP_FEATURES, _CURVE_POINTS, _FEWEST_POINTS = 10, 600, 12
# The colours in which mutation spectra are always drawn.
_SUBSTITUTIONS = {
    "C>A": "#03bcee",
    "C>G": "#010101",
    "C>T": "#e32926",
    "T>A": "#a9a9a9",
    "T>C": "#a1ce63",
    "T>G": "#e0aeac",
}

View = Callable[[int], Element]


def atom_view(findings: Findings) -> tuple[View, str]:
    """What draws the atom of a given number, and a sentence that explains it."""
    dictionary, data = findings.result.dictionary, findings.data
    atoms = dictionary / np.maximum(dictionary.max(axis=0), np.finfo(np.float32).tiny)
    names = findings.result.feature_names or [str(row + 1) for row in range(len(atoms))]
    shape = data.image_shape or (square_image(atoms) if data.scene is None else None)
    if shape and np.prod(shape) == len(atoms):
        images = atoms.reshape(*shape, -1, order=data.pixel_order)
        return partial(_image, images), "Each picture is scaled to its brightest pixel."
    if all(map(mutation, names)):
        return partial(_spectrum, atoms, names), "Each bar is a substitution in one context."
    if data.scene is not None or (all(name[:1].isdigit() for name in names) and _is_smooth(atoms)):
        return partial(_curve, atoms, names), "Each curve is scaled to its largest value."
    rows, scores = distinctive_rows(dictionary, _TOP_FEATURES)
    if not findings.result.feature_names:
        names = [f"feature {name}" for name in names]
    sentence = "Listed are the features that most set an atom apart, rather than its largest."
    return partial(_top_features, rows, scores, names), sentence


def _is_smooth(atoms: np.ndarray) -> bool:
    """Whether neighbouring features are far more alike than distant ones."""
    near, far = (np.abs(atoms - np.roll(atoms, lag, 0)).mean() for lag in (1, len(atoms) // 3))
    return len(atoms) >= _FEWEST_POINTS and near < far / 2


def _image(images: np.ndarray, atom: int) -> Element:
    return tag("div.picture", shades(images[:, :, atom], "magma", "The atom", IMAGE_SIDE))


def _plot(width: int, marks: list[Element], labels: list[str], kind: str) -> Element:
    shape = {"viewBox": f"0 0 {width} 100", "preserveAspectRatio": "none"}
    axis = tag(f"div.axis.{kind}", *(tag("span", label) for label in labels))
    return tag("div", tag("svg", *marks, **shape, role="img", aria_label="The atom"), axis)


def _curve(atoms: np.ndarray, names: list[str], atom: int) -> Element:
    starts = np.arange(0, len(atoms), -(-len(atoms) // _CURVE_POINTS))
    peaks = np.maximum.reduceat(atoms[:, atom], starts)
    points = " ".join(f"{x},{99 - 97 * y:.1f}" for x, y in enumerate(peaks))
    labels = [names[0], names[len(names) // 2], names[-1]]
    return _plot(len(peaks) - 1, [tag("polyline", points=points)], labels, "ends")


def _spectrum(atoms: np.ndarray, names: list[str], atom: int) -> Element:
    spelt = [mutation(name) or name for name in names]
    rows = sorted(range(len(names)), key=lambda row: (spelt[row][2:5], spelt[row]))
    bars = []
    for x, row in enumerate(rows):
        height = round(100 * float(atoms[row, atom]), 1)
        place = {"x": x, "y": round(100 - height, 1), "width": 0.8, "height": height}
        colour = _SUBSTITUTIONS.get(spelt[row][2:5], "grey")
        bars.append(tag("rect", tag("title", spelt[row]), **place, fill=colour))
    return _plot(len(rows), bars, sorted({name[2:5] for name in spelt}), "groups")


def _top_features(rows: np.ndarray, scores: np.ndarray, names: list[str], atom: int) -> Element:
    shares = scores[:, atom] / max(scores[0, atom], 1e-9)
    items = (
        tag("li", names[row], style=f"--share: {share:.0%}")
        for row, share in zip(rows[:, atom], shares, strict=True)
        if share > 0
    )
    return tag("ol.features", *items)
