"""Store the demo's digits as images.npz."""

from pathlib import Path

from sparsenmf.data.demo import demo_digits
from sparsenmf.files import save_arrays


def store(images: Path) -> None:
    pixels, labels = demo_digits()
    save_arrays(images, images=pixels, labels=labels)
