"""The problems that every digit solver is given, read from images.npz and splits.npz."""

from pathlib import Path

import numpy as np

from sparsenmf.digits.splits import draw_start
from sparsenmf.errors import InputError
from sparsenmf.files import load_arrays


class Draws:
    def __init__(self, images: Path, splits: Path) -> None:
        stored = load_arrays(images, "images", "labels")
        drawn = load_arrays(splits, "train", "test", "seed")
        self.images, self.labels = stored["images"], stored["labels"]
        self.pixels = self.images.reshape(len(self.images), -1)
        self.train, self.test, self.seed = drawn["train"], drawn["test"], int(drawn["seed"])

    def problem(self, run: int, per_digit: int) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """A run's training images as columns, and the start for its rank."""
        data = self.pixels[self.train[run]].T
        classes = len(np.unique(self.labels))
        if (rank := per_digit * classes) > len(data):
            raise InputError(
                f"per_digit {per_digit} makes the rank {rank}, more than the {len(data)} pixels of "
                f"an image. Use at most {len(data) // classes} in the digits settings."
            )
        return data, draw_start(data.shape[0], data.shape[1], rank, self.seed, run)
