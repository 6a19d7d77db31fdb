"""The jobs that classify each run's test images: with a dictionary, and without NMF."""

from pathlib import Path

import numpy as np

from sparsenmf.experiments.digits.classifier import error_pct, mistakes
from sparsenmf.experiments.digits.draws import Draws
from sparsenmf.experiments.digits.features import (
    blurred_pixels,
    pca_features,
    pseudo_inverse_features,
)
from sparsenmf.files import load_arrays, save_arrays, write_tsv
from sparsenmf.pipeline.measures import atom_sums
from sparsenmf.pipeline.stamps import Output


def dictionary_mistakes(
    draws: Draws, run: int, dictionary: np.ndarray, normalize: bool
) -> np.ndarray:
    """A small atom gets a large feature, so how a solver scales its atoms would move the error."""
    atoms = dictionary / atom_sums(dictionary) if normalize else dictionary
    features = pseudo_inverse_features(atoms, draws.pixels)
    return mistakes(features, draws.labels, draws.train[run], draws.test[run])


def classify(images: Path, splits: Path, factors: Path, errors: Output, normalize: bool) -> None:
    draws = Draws(images, splits)
    stored = load_arrays(factors, "dictionary", "costs", "seconds")
    runs = enumerate(stored["dictionary"])
    wrong = np.array(
        [dictionary_mistakes(draws, run, dictionary, normalize) for run, dictionary in runs]
    )
    print(f"mean error {error_pct(wrong).mean():.2f}% over {len(wrong)} runs")
    # A rule's one cost is the squared error already.
    cost = stored.get("squared_error", stored["costs"][:, -1])
    save_arrays(
        errors, error_pct=error_pct(wrong), seconds=stored["seconds"], cost=cost, wrong=wrong
    )


def classify_trace(
    images: Path, splits: Path, timings: Path, errors: Output, normalize: bool
) -> None:
    """The error after each iteration of a timed first run."""
    draws = Draws(images, splits)
    dictionaries = load_arrays(timings, "trace_dictionary")["trace_dictionary"]
    wrong = np.array([dictionary_mistakes(draws, 0, each, normalize) for each in dictionaries])
    save_arrays(errors, error_pct=error_pct(wrong))


def classify_controls(
    images: Path, splits: Path, table: Output, blur_sigma: float, pca_components: int
) -> None:
    import pandas as pd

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
            rows.append((control, run, error_pct(mistakes(features, draws.labels, train, test))))
    write_tsv(pd.DataFrame(rows, columns=["control", "run", "error_pct"]), table)
