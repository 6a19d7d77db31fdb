"""Read a user's folder of images: as a matrix, or with one sub-folder a label."""

from pathlib import Path

import numpy as np

from sparsenmf.data.folders import list_folder, name_some
from sparsenmf.data.matrix import Matrix
from sparsenmf.errors import InputError
from sparsenmf.files import readable

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
MAX_PIXELS = 250_000_000  # of all images together: 1 GB as float32


def list_images(folder: str | Path) -> dict[str, list[Path]]:
    """The image files of each label, in order of name. Opens none of them."""
    entries = list_folder(folder)
    if loose := _images(entries):
        raise InputError(
            f"In {folder}, no label for {name_some(loose)}. Move each image into a sub-folder "
            "named after its label."
        )
    groups = {path.name: _images(list_folder(path)) for path in entries if path.is_dir()}
    if empty := [Path(label) for label, paths in groups.items() if not paths]:
        raise InputError(
            f"In {folder}, no images ({', '.join(IMAGE_SUFFIXES)}) for the label "
            f"{name_some(empty)}. Fill or remove that sub-folder."
        )
    if len(groups) < 2:
        raise InputError(f"{folder} needs a sub-folder of images for each of two or more labels.")
    return groups


def read_images(folder: str | Path) -> tuple[np.ndarray, np.ndarray]:
    """Grey images (count x height x width, float32 in [0, 1]) and their labels."""
    groups = list_images(folder)
    images = _stack(folder, [path for members in groups.values() for path in members])
    return images, np.repeat(list(groups), [len(members) for members in groups.values()])


def images_below(folder: Path) -> list[Path]:
    """The image files at any depth, in order of name."""
    entries = list_folder(folder)
    return _images(entries) + [
        each for path in entries if path.is_dir() for each in images_below(path)
    ]


def image_matrix(folder: Path, paths: list[Path]) -> Matrix:
    """A column of grey pixels for each image, named by its path in the folder."""
    images = _stack(folder, paths)
    names = [readable(path.relative_to(folder).as_posix()) for path in paths]
    return Matrix(images.reshape(len(paths), -1).T, None, names, image_shape=images.shape[1:])


def _stack(folder: str | Path, paths: list[Path]) -> np.ndarray:
    height, width = read_image(paths[0]).shape
    if len(paths) * height * width > MAX_PIXELS:
        raise InputError(
            f"{folder} holds {len(paths):,} images of {width} x {height} pixels, over the limit "
            f"of {MAX_PIXELS:,} pixels in all. Shrink the images or use fewer."
        )
    images = np.empty((len(paths), height, width), np.float32)
    for image, path in zip(images, paths, strict=True):
        grey = read_image(path)
        if grey.shape != image.shape:
            raise InputError(
                f"{path} is {grey.shape[1]} x {grey.shape[0]} pixels, but {paths[0]} is "
                f"{width} x {height}. Give all images one size."
            )
        image[:] = grey
    return images


def _images(entries: list[Path]) -> list[Path]:
    return [path for path in entries if path.suffix.lower() in IMAGE_SUFFIXES]


def read_image(path: Path) -> np.ndarray:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} cannot be read as an image ({error}). Replace or remove it."
        ) from error
    if image.mode.startswith(("I", "F")):  # Pillow's conversion to 8 bits would clip these
        grey = np.asarray(image, np.float32) / (1 if image.mode == "F" else 2**16 - 1)
        if not (grey.min() >= 0 and grey.max() <= 1):
            raise InputError(f"{path} has pixels out of range. Save it with 8 or 16 bits a pixel.")
        return grey
    if image.has_transparency_data:  # as a viewer shows it, on white
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("L"), np.float32) / 255
