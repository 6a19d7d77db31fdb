"""Store the USPS digits as images.npz."""

from pathlib import Path

from sparsenmf.data.usps import read_usps
from sparsenmf.files import save_arrays


def store(source: Path, images: Path) -> None:
    pixels, labels = read_usps(source)
    save_arrays(images, images=pixels, labels=labels)
