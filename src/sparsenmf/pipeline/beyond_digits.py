"""Score the pooled-parts features: on the test images, and within the training images."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.beyond.digits_canvas import draw_on_canvas
from sparsenmf.beyond.digits_methods import Method, PooledParts, ablations, controls
from sparsenmf.beyond.digits_paired import paired_difference
from sparsenmf.beyond.digits_paper import paper_features
from sparsenmf.digits.classifier import nearest_labels
from sparsenmf.digits.controls import blurred_pixels
from sparsenmf.files import atomic_path, write_tsv
from sparsenmf.pipeline.stages.digits_draws import Draws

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
    table: Path,
    protocol: Path,
    method: dict[str, Any],
    paper_rank: int,
    paper_options: dict[str, Any],
    blur_sigma: float,
) -> None:
    draws = Draws(images, splits)
    candidate = PooledParts(**method)
    canvases = draw_on_canvas(draws.images)
    blurred = blurred_pixels(draws.images, blur_sigma)
    rank = min(paper_rank, draws.pixels.shape[1])

    def on_canvas(each: Method) -> Callable[[int], np.ndarray]:
        return lambda run: each.describe(canvases, draws.train[run], [run, draws.seed])

    def paper(run: int) -> np.ndarray:
        return paper_features(draws.pixels, draws.train[run], rank, draws.seed, run, paper_options)

    features_of_run: dict[tuple[str, str], Callable[[int], np.ndarray]] = {
        (CANDIDATE, "candidate"): on_canvas(candidate),
        ("paper_multiplicative", "paper"): paper,
        ("raw_pixels", "control"): lambda run: draws.pixels,
        ("blurred_pixels", "control"): lambda run: blurred,
        **{(name, "control"): on_canvas(each) for name, each in controls(candidate).items()},
    }
    runs, tests = draws.test.shape
    wrong, rows = {}, []
    for (name, role), features in features_of_run.items():
        wrong[name] = np.array(
            [
                _mistakes(features(run), draws.labels, draws.train[run], draws.test[run])
                for run in range(runs)
            ]
        )
        print(f"{name}: mistakes in each run {wrong[name].sum(axis=1)}")
        errors = {"error_pct": _pct(wrong[name]), "first_run_pct": _pct(wrong[name][0])}
        rows.append({"method": name, "role": role, **errors, **_excess(wrong, name, draws.test)})
    write_tsv(pd.DataFrame(rows), table)
    facts = {"parts": candidate.parts, "rank": rank, "runs": runs, "tests": tests}
    text = _COMPARISON.format(candidate=CANDIDATE, **facts)
    with atomic_path(protocol) as partial:
        partial.write_text(text, encoding="utf-8")


def ablate(images: Path, splits: Path, table: Path, protocol: Path, method: dict[str, Any]) -> None:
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
                [_mistakes(features, labels, np.delete(everything, out), out) for out in held_out]
            )
            print(f"{name}: {wrong[name].sum()} mistakes")
            error = {"training_error_pct": _pct(wrong[name])}
            rows.append({"method": name, "kind": kind, **error, **_excess(wrong, name, everything)})
    write_tsv(pd.DataFrame(rows), table)
    text = _ABLATION.format(candidate=CANDIDATE, folds=folds, images=len(known))
    with atomic_path(protocol) as partial:
        partial.write_text(text, encoding="utf-8")


def _mistakes(
    features: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    return nearest_labels(features[train], labels[train], features[test]) != labels[test]


def _pct(wrong: np.ndarray) -> float:
    return round(100 * float(wrong.mean()), 3)


def _excess(wrong: dict[str, np.ndarray], name: str, images: np.ndarray) -> dict[str, float]:
    if name == CANDIDATE:
        return {}
    difference = paired_difference(wrong[name], wrong[CANDIDATE], images)
    rounded = {column: round(value, 3) for column, value in difference._asdict().items()}
    return rounded | {"p_value": float(f"{difference.p_value:.2g}")}
