"""Score the frozen method and its controls on the standard USPS split, which chose no setting."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
from scipy.stats import binomtest

from sparsenmf.experiments.digits.beyond.canvas import draw_on_canvas
from sparsenmf.experiments.digits.beyond.jobs import CANDIDATE, excess, percent
from sparsenmf.experiments.digits.beyond.methods import PooledParts, controls
from sparsenmf.experiments.digits.classifier import mistakes
from sparsenmf.experiments.digits.features import blurred_pixels
from sparsenmf.files import write_tsv
from sparsenmf.pipeline.stamps import Output

_SIDE = 16
_PROTOCOL = """\
Digits: the standard USPS split

The nearest-neighbour error on {tests:,} test images, after {trained:,} training images. The \
default settings were chosen on the paper's edition of USPS, and not on this split. Its images are \
by Y. LeCun and others at AT&T, as Hastie, Tibshirani and Friedman distribute them.

error_low_pct to error_high_pct is the exact 95% interval of a row's error. excess_pct is that \
error less the one of {candidate}, from low_pct to high_pct; p_value is from McNemar's exact test.
"""


def read_rows(path: Path) -> np.ndarray:
    """A row is a digit's label, and then its pixels from -1 to 1."""
    with warnings.catch_warnings(action="ignore"):  # of the text encoding, in a file with no text
        (rows,) = rdata.read_rda(path).values()
    return np.asarray(rows)


def score_split(
    train: np.ndarray, test: np.ndarray, candidate: PooledParts, blur_sigma: float, seed: int
) -> pd.DataFrame:
    rows = np.vstack([train, test])
    images = ((rows[:, 1:] + 1) / 2).astype(np.float32).reshape(-1, _SIDE, _SIDE)
    known, unknown = np.split(np.arange(len(rows)), [len(train)])
    canvases = draw_on_canvas(images)

    def tested(features: np.ndarray) -> np.ndarray:
        return mistakes(features, rows[:, 0], known, unknown)

    wrong = {
        CANDIDATE: tested(candidate.describe(canvases, known, [0, seed])),
        "raw_pixels": tested(images.reshape(len(rows), -1)),
        "blurred_pixels": tested(blurred_pixels(images, blur_sigma)),
    }
    for name, control in controls(candidate).items():
        wrong[name] = tested(control.describe(canvases, known, [0, seed]))
    table = []
    for name, each in wrong.items():
        low, high = np.round(100 * np.array(binomtest(each.sum(), len(each)).proportion_ci()), 3)
        error = {"error_pct": percent(each), "error_low_pct": low, "error_high_pct": high}
        role = "candidate" if name == CANDIDATE else "control"
        table.append({"method": name, "role": role} | error | excess(wrong, name, unknown))
    return pd.DataFrame(table)


def compare(
    sources: list[Path],
    table: Output,
    protocol: Output,
    method: dict[str, Any],
    blur_sigma: float,
    seed: int,
) -> None:
    train, test = map(read_rows, sources)
    write_tsv(score_split(train, test, PooledParts(**method), blur_sigma, seed), table)
    text = _PROTOCOL.format(candidate=CANDIDATE, trained=len(train), tests=len(test))
    protocol.write_text(text, encoding="utf-8")
