"""Classify each run's test images without NMF."""

from pathlib import Path

import pandas as pd

from sparsenmf.digits.classifier import split_error_pct
from sparsenmf.digits.controls import blurred_pixels, pca_features
from sparsenmf.files import write_tsv
from sparsenmf.pipeline.stages.digits_draws import Draws


def classify(
    images: Path, splits: Path, table: Path, blur_sigma: float, pca_components: int
) -> None:
    draws = Draws(images, splits)
    blurred = blurred_pixels(draws.images, blur_sigma)
    rows = []
    for run, (train, test) in enumerate(zip(draws.train, draws.test, strict=True)):
        print(f"run {run + 1} of {len(draws.train)}")
        for control, features in {
            "raw_pixels": draws.pixels,
            "blurred_pixels": blurred,
            "pca": pca_features(draws.pixels, train, pca_components),
        }.items():
            rows.append((control, run, split_error_pct(features, draws.labels, train, test)))
    write_tsv(pd.DataFrame(rows, columns=["control", "run", "error_pct"]), table)
