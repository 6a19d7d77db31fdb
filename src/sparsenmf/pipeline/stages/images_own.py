"""Store a user's folder of labelled images as images.npz."""

from pathlib import Path

from sparsenmf.data.images import read_images
from sparsenmf.files import save_arrays


def store(folder: str, images: Path) -> None:
    pixels, labels = read_images(Path(folder).expanduser())
    save_arrays(images, images=pixels, labels=labels)
