"""Score the pooled-parts features: on the test images, and within the training images."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.experiments.digits.beyond.canvas import draw_on_canvas
from sparsenmf.experiments.digits.beyond.methods import Method, PooledParts, ablations, controls
from sparsenmf.experiments.digits.beyond.paired import paired_difference
from sparsenmf.experiments.digits.classifier import mistakes
from sparsenmf.experiments.digits.draws import Draws
from sparsenmf.experiments.digits.features import blurred_pixels
from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output

CANDIDATE = "pooled_nmf_parts"
FOLDS = 10

_COMPARISON = """\
Digits: pooled sparse NMF parts

{candidate} straightens each image, learns {parts} parts from patches of the run's training \
images with nmf_l0, and pools how well they match. paper_multiplicative is the paper's best \
cell, at rank {rank}. straightened_pixels has the same preprocessing and no parts; the other \
pooled rows put parts found without NMF in the same pipeline.

error_pct is the nearest-neighbour error over {runs} runs of {tests:,} test images. The default \
settings were chosen on the training images of the first USPS run. Later runs redraw from the \
same pool, so only first_run_pct is free of that choice.

excess_pct is a row's error less that of {candidate} on the same tests, from low_pct to \
high_pct with 95% confidence. An image drawn in several runs counts as one observation there, \
and in the sign test that gives p_value.
"""
_ABLATION = """\
Digits: what each step contributes

training_error_pct is the nearest-neighbour error by {folds}-fold cross-validation within the \
first run's {images:,} training images. No test image of that run is used, so choose settings \
by this table. Parts are learnt once, without labels, from all those images.

Each ablation changes one thing in {candidate}. excess_pct is what that adds to the error, from \
low_pct to high_pct with 95% confidence; p_value is from McNemar's exact test.
"""


def compare(
    images: Path,
    splits: Path,
    paper: Path,
    table: Output,
    protocol: Output,
    method: dict[str, Any],
    paper_rank: int,
    blur_sigma: float,
) -> None:
    """``paper`` holds the errors of the paper's best cell."""
    draws = Draws(images, splits)
    candidate = PooledParts(**method)
    canvases = draw_on_canvas(draws.images)
    blurred = blurred_pixels(draws.images, blur_sigma)
    runs, tests = draws.test.shape

    def tested(features: Callable[[int], np.ndarray]) -> np.ndarray:
        pairs = enumerate(zip(draws.train, draws.test, strict=True))
        return np.array([mistakes(features(run), draws.labels, *pair) for run, pair in pairs])

    def on_canvas(each: Method) -> np.ndarray:
        return tested(lambda run: each.describe(canvases, draws.train[run], [run, draws.seed]))

    wrong = {
        CANDIDATE: on_canvas(candidate),
        "paper_multiplicative": load_arrays(paper, "wrong")["wrong"],
        "raw_pixels": tested(lambda run: draws.pixels),
        "blurred_pixels": tested(lambda run: blurred),
        **{name: on_canvas(each) for name, each in controls(candidate).items()},
    }
    roles = {CANDIDATE: "candidate", "paper_multiplicative": "paper"}
    rows = [
        {"method": name, "role": roles.get(name, "control")}
        | {"error_pct": percent(each), "first_run_pct": percent(each[0])}
        | excess(wrong, name, draws.test)
        for name, each in wrong.items()
    ]
    write_tsv(pd.DataFrame(rows), table)
    facts = {"parts": candidate.parts, "rank": paper_rank, "runs": runs, "tests": tests}
    protocol.write_text(_COMPARISON.format(candidate=CANDIDATE, **facts), encoding="utf-8")


def ablate(
    images: Path, splits: Path, table: Output, protocol: Output, method: dict[str, Any]
) -> None:
    draws = Draws(images, splits)
    known, labels = draws.images[draws.train[0]], draws.labels[draws.train[0]]
    canvases = {each: draw_on_canvas(known, straighten=each) for each in (True, False)}
    candidate = PooledParts(**method)
    groups: dict[str, dict[str, Method]] = {
        "candidate": {CANDIDATE: candidate},
        "ablation": ablations(candidate),
        "control": controls(candidate),
    }
    everything = np.arange(len(known))
    folds = min(FOLDS, len(known))
    held_out = [everything[fold::folds] for fold in range(folds)]
    wrong, rows = {}, []
    for kind, methods in groups.items():
        for name, each in methods.items():
            features = each.describe(canvases[each.straighten], everything, [0, draws.seed])
            wrong[name] = np.concatenate(
                [mistakes(features, labels, np.delete(everything, out), out) for out in held_out]
            )
            print(f"{name}: {wrong[name].sum()} mistakes")
            error = {"training_error_pct": percent(wrong[name])}
            rows.append({"method": name, "kind": kind, **error, **excess(wrong, name, everything)})
    write_tsv(pd.DataFrame(rows), table)
    text = _ABLATION.format(candidate=CANDIDATE, folds=folds, images=len(known))
    protocol.write_text(text, encoding="utf-8")


def percent(wrong: np.ndarray) -> float:
    return round(100 * float(wrong.mean()), 3)


def excess(wrong: dict[str, np.ndarray], name: str, images: np.ndarray) -> dict[str, float]:
    if name == CANDIDATE:
        return {}
    difference = paired_difference(wrong[name], wrong[CANDIDATE], images)
    rounded = {column: round(value, 3) for column, value in difference._asdict().items()}
    return rounded | {"p_value": float(f"{difference.p_value:.2g}")}
