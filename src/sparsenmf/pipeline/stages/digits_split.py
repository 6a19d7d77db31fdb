"""Draw each run's training and test images."""

from pathlib import Path

import numpy as np

from sparsenmf.digits.splits import draw_split
from sparsenmf.files import load_arrays, save_arrays


def split(images: Path, splits: Path, runs: int, train: int, test: int, seed: int) -> None:
    labels = load_arrays(images, "labels")["labels"]
    trains, tests = zip(
        *(draw_split(labels, train, test, seed, run) for run in range(runs)), strict=True
    )
    save_arrays(splits, train=np.int32(trains), test=np.int32(tests), seed=seed)
