"""What a run's settings allow the report to judge and to draw. The Snakefile imports this."""

from collections.abc import Collection, Mapping
from typing import Any

from sparsenmf.report.papers import Setting

_DIGIT_IMAGES = (1000, 100)  # for training and for testing, of each digit
_PAPER_FIGURES = [(5, 7, 5), (5, 7, 7)]
_EXCERPT_SECONDS = 30
_FEWEST_PIECES = 19  # the compact edition

# The measurements file that each picture is drawn from.
_PICTURES = {
    "digits": {
        "digits_bases": "digits_bases",
        "digits_cost_time": "digits_traces",
        "digits_error_time": "digits_traces",
    },
    "piano": {
        "piano_figure1": "synthetic",
        "piano_scores": "piano_counts",
        "piano_threshold": "piano_counts",
        "piano_atoms": "piano_example",
        "piano_roll": "piano_example",
        "piano_cost_time": "piano_timings",
    },
}


def figure_settings(settings: Mapping[str, Any]) -> list[Setting]:
    chosen = settings["digits"]["figures"]["settings"]
    return [(one["inner"], one["outer"], one["per_digit"]) for one in chosen]


def digit_figures(settings: Mapping[str, Any]) -> dict[str, list]:
    constraints = settings["digits"]["figures"]["constraints"]
    return {"settings": figure_settings(settings), "constraints": constraints}


def figure_names(
    paper: str, settings: Mapping[str, Any], measured: Collection[str], published: bool
) -> list[str]:
    """The pictures that a run with these measurements files can draw, in reading order."""
    names = [name for name, source in _PICTURES[paper].items() if source in measured]
    if paper == "digits" and "digits_bases" in measured:  # the figures' cells were run
        count = len(figure_settings(settings))
        names = [f"digits_figure{number}" for number in range(1, count + 1)] + names
    return names + [f"{paper}_agreement"] * published


def _withheld_verdicts(settings: Mapping[str, Any]) -> dict[str, str]:
    """Why ``digits``, ``piano`` or ``synthetic`` data cannot support a verdict, where it cannot."""
    digits, piano = settings["digits"], settings["piano"]
    demo = "Demo data cannot test the paper's claim."
    reasons = {}
    if digits["edition"] == "demo":
        reasons["digits"] = demo
    elif digits["edition"] == "usps" and (
        digits["train"] < _DIGIT_IMAGES[0] or digits["test"] < _DIGIT_IMAGES[1]
    ):
        reasons["digits"] = "This run uses fewer images than the paper's protocol."
    pieces = len(piano["pieces"]) if isinstance(piano["pieces"], list) else piano["pieces"]
    if piano["edition"] == "demo":
        reasons["piano"] = reasons["synthetic"] = demo
    elif piano["edition"] != "own" and (
        (pieces != "all" and pieces < _FEWEST_PIECES)
        or (piano["seconds"] or _EXCERPT_SECONDS) < _EXCERPT_SECONDS
    ):
        reasons["piano"] = "This run uses too little of the paper's music."
    return reasons


def judging_rules(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the verdicts depend on."""
    return {
        "figure_settings": figure_settings(settings) or _PAPER_FIGURES,
        "scatter_deg": settings["synthetic"]["scatter_deg"],
        "withheld": _withheld_verdicts(settings),
    }
