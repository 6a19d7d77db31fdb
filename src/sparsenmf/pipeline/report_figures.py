"""The jobs that draw each paper's pictures."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from sparsenmf.files import load_arrays
from sparsenmf.report.figures import digits, piano, recovery, scatter, style
from sparsenmf.report.measurements import read_tables
from sparsenmf.report.papers import data_notice

Drawings = dict[str, Callable[[], Figure]]


def _digit_drawings(data: Mapping[str, Any], detail: Mapping[str, Any]) -> Drawings:
    errors, settings = data["digits"], detail["settings"]
    shown = errors[errors["constraint"].isin(detail["constraints"])]
    bars = (shown, data.get("digits_times"), data.get("digits_controls"))
    traces, first = data.get("digits_traces"), tuple(settings[0]) if settings else (0, 0, 0)
    return {
        "digits_bases": lambda: digits.basis_images(data["digits_bases"], first),
        "digits_cost_time": lambda: digits.against_time(traces, "cost", first),
        "digits_error_time": lambda: digits.against_time(traces, "error_pct", first),
        "digits_agreement": lambda: scatter.against_published("digits", errors),
        **{
            f"digits_figure{number}": partial(digits.error_and_time, number, tuple(setting), *bars)
            for number, setting in enumerate(settings, 1)
        },
    }


def _piano_drawings(data: Mapping[str, Any], costs: Mapping[str, str]) -> Drawings:
    return {
        "piano_figure1": lambda: recovery.recovery(data["synthetic"], data["synthetic_example"]),
        "piano_scores": lambda: piano.scores(data["piano"]),
        "piano_threshold": lambda: piano.against_threshold(data["piano_counts"]),
        "piano_atoms": lambda: piano.atoms_by_pitch(data["piano_example"]),
        "piano_roll": lambda: piano.piano_roll(data["piano_example"], data["piano"]),
        "piano_cost_time": lambda: piano.cost_against_time(data["piano_timings"], costs),
        "piano_agreement": lambda: scatter.against_published("piano", data["piano"]),
    }


def draw_figures(
    paper: str, edition: str, detail: Any, sources: Sequence[Path], files: Sequence[Path]
) -> None:
    """Draw the pictures that ``files`` name, each as PNG and PDF.

    ``detail`` holds the figures' settings for digits, and each solver's cost for piano.
    """
    arrays = {path.stem: load_arrays(path) for path in sources if path.suffix == ".npz"}
    data = {**read_tables(sources), **arrays}
    drawings = _digit_drawings(data, detail) if paper == "digits" else _piano_drawings(data, detail)
    with matplotlib.style.context(["default", style.RC]):  # a user's matplotlibrc changes nothing
        for png in (path for path in files if path.suffix == ".png"):
            print(f"drawing {png.stem}", flush=True)
            is_synthetic = png.stem == "piano_figure1" and edition != "demo"
            notice = "" if is_synthetic else data_notice(edition)
            style.save(drawings[png.stem](), notice, png, png.with_suffix(".pdf"))
