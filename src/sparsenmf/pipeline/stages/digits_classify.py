"""Classify each run's test images with that run's dictionary."""

from pathlib import Path

import numpy as np

from sparsenmf.digits.classifier import split_error_pct
from sparsenmf.digits.features import pseudo_inverse_features
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stages.digits_draws import Draws


def dictionary_error_pct(draws: Draws, run: int, dictionary: np.ndarray) -> float:
    features = pseudo_inverse_features(dictionary, draws.pixels)
    return split_error_pct(features, draws.labels, draws.train[run], draws.test[run])


def classify(images: Path, splits: Path, factors: Path, errors: Path) -> None:
    draws = Draws(images, splits)
    stored = load_arrays(factors, "dictionary", "costs", "seconds")
    error_pct = [
        dictionary_error_pct(draws, run, dictionary)
        for run, dictionary in enumerate(stored["dictionary"])
    ]
    print(f"mean error {np.mean(error_pct):.2f}% over {len(error_pct)} runs")
    last_costs = [costs[~np.isnan(costs)][-1] for costs in stored["costs"]]
    save_arrays(errors, error_pct=error_pct, seconds=stored["seconds"], cost=last_costs)


def classify_trace(images: Path, splits: Path, timings: Path, errors: Path) -> None:
    """The error after each iteration of a timed first run."""
    draws = Draws(images, splits)
    dictionaries = load_arrays(timings, "trace_dictionary")["trace_dictionary"]
    save_arrays(errors, error_pct=[dictionary_error_pct(draws, 0, each) for each in dictionaries])
