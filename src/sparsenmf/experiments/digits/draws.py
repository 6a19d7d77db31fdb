"""The images, and each run's random draw of them, which every solver and constraint shares."""

from pathlib import Path

import numpy as np

from sparsenmf.errors import InputError
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stamps import Output


def draw_split(
    labels: np.ndarray, train: int, test: int, seed: int, run: int
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of ``train`` training and ``test`` other images of each class, class by class."""
    generator = np.random.default_rng([run, seed])
    orders = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if len(members) < train + test:
            raise InputError(
                f"Class {str(label)!r} has {len(members)} images, and digits.train + digits.test "
                f"asks for {train + test}. Lower those settings or add images."
            )
        orders.append(generator.permutation(members)[: train + test])
    drawn = np.stack(orders)
    return drawn[:, :train].ravel(), drawn[:, train:].ravel()


def draw_start(
    features: int, samples: int, rank: int, seed: int, run: int
) -> tuple[np.ndarray, np.ndarray]:
    """A starting dictionary and activations, uniform on (0, 1]."""
    generator = np.random.default_rng([run, seed, rank])
    dictionary = 1 - generator.random((rank, features), dtype=np.float32)
    activations = 1 - generator.random((samples, rank), dtype=np.float32)
    return dictionary.T, activations.T


def store_images(source: list[Path], images: Output, edition: str) -> None:
    # Only the reader that is loaded can make this job run again.
    if edition == "demo":
        from sparsenmf.data.demo import demo_digits

        pixels, labels = demo_digits()
    elif edition == "usps":
        from sparsenmf.data.usps import read_usps

        pixels, labels = read_usps(source[0])
    else:
        from sparsenmf.data.images import read_images

        pixels, labels = read_images(source[0])
    save_arrays(images, images=pixels, labels=labels)


def split(images: Path, splits: Output, runs: int, train: int, test: int, seed: int) -> None:
    labels = load_arrays(images, "labels")["labels"]
    drawn = (draw_split(labels, train, test, seed, run) for run in range(runs))
    trains, tests = zip(*drawn, strict=True)
    save_arrays(splits, train=np.int32(trains), test=np.int32(tests), seed=seed)


class Draws:
    """images.npz and splits.npz, as the jobs read them."""

    def __init__(self, images: Path, splits: Path) -> None:
        stored = load_arrays(images, "images", "labels")
        drawn = load_arrays(splits, "train", "test", "seed")
        self.images, self.labels = stored["images"], stored["labels"]
        self.pixels = self.images.reshape(len(self.images), -1)
        self.train, self.test, self.seed = drawn["train"], drawn["test"], int(drawn["seed"])

    def problem(
        self, run: int, rank: int, start_offset: float = 0.0
    ) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """A run's training images as columns, and the start for its rank."""
        data = self.pixels[self.train[run]].T
        dictionary, activations = draw_start(data.shape[0], data.shape[1], rank, self.seed, run)
        return data, (dictionary + start_offset, activations + start_offset)


def export(
    images: Path, splits: Path, problem: list[Output], run: int, rank: int, start_offset: float
) -> None:
    """One run's problem, for a solver that is another program."""
    from sparsenmf.pipeline.exchange import write_problem  # an edit to it reruns no other job

    write_problem(problem, *Draws(images, splits).problem(run, rank, start_offset))
