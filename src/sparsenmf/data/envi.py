"""Read an ENVI scene or spectral library as bands x spectra."""

import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.data.matrix import Choice, Matrix, Size, check_size, shape_text
from sparsenmf.errors import InputError

DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".bil", ".bip", ".bsq", ".sli", ".hyspex")
_AXES = {"bsq": "bls", "bil": "lbs", "bip": "lsb"}  # of bands, lines and samples


def header_beside(path: Path) -> Path | None:
    """``scene.img`` may have ``scene.hdr`` or ``scene.img.hdr``."""
    names = (f"{stem}{suffix}" for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def read_envi(path: Path, choice: Choice) -> Matrix:
    """``path`` is the header or the data. Bad bands and pixels with no data are left out."""
    header, cube = _open(path)
    bands, lines, samples = cube.shape
    if header.get("file type", "").lower() == "envi spectral library":
        matrix = Matrix(cube[0].T, column_names=header.get("spectra names"))
    else:
        scene = np.arange(lines * samples).reshape(lines, samples)
        matrix = Matrix(cube.reshape(bands, -1), scene=scene)
    names, good = header.get("wavelength") or header.get("band names"), header.get("bbl")
    for side, lists in zip(
        matrix.values.shape, ([names, good], [matrix.column_names]), strict=True
    ):
        if any(each and len(each) != side for each in lists):
            raise ValueError("a list in its header does not match its sizes")
    matrix = replace(matrix, row_names=names)
    if good:
        matrix = _with_bands(matrix, np.array(good, float) != 0, "the bands that bbl calls bad")
    if "data ignore value" in header:
        matrix = _without_fill(matrix, float(header["data ignore value"]))
    if not matrix.values.size:
        raise InputError(f"{path} marks all its data as bad or absent. Check its header.")
    if (scale := float(header.get("reflectance scale factor", 1))) != 1:
        matrix = replace(matrix, values=matrix.values / np.float32(scale))
    return matrix


def _open(path: Path) -> tuple[dict[str, Any], np.ndarray]:
    """The header, and the cells as bands x lines x samples, not yet read."""
    from spectral import SpyException
    from spectral.io import envi

    is_header = path.suffix.lower() == ".hdr"
    header_path = str((path if is_header else header_beside(path) or path).absolute())
    try:
        with warnings.catch_warnings(action="ignore"):  # of keys in capitals
            header = envi.read_envi_header(header_path)
            envi.check_compatibility(header)
            sides = {name[0]: int(header[name]) for name in ("bands", "lines", "samples")}
            check_size(path, Size(tuple(sides.values())))
            opened = envi.open(header_path, None if is_header else str(path.absolute()))
    except envi.EnviDataFileNotFoundError as error:
        raise InputError(
            f"{path} has no data file beside it, such as {path.stem}.img. Put both in one folder."
        ) from error
    except SpyException as error:
        raise ValueError(" ".join(str(error).split()).rstrip(".")) from error
    # Mapped here, as spectral takes an interleave of "Bil" for BSQ and ignores a library's offset.
    stored = opened.params if isinstance(opened, envi.SpectralLibrary) else opened
    axes, source = _AXES[header["interleave"].lower()], Path(stored.filename)
    shape = tuple(sides[axis] for axis in axes)
    needed = math.prod(shape) * np.dtype(stored.dtype).itemsize
    held = source.stat().st_size - stored.offset
    if not 0 <= held - needed < needed / sides["b"]:
        raise InputError(
            f"{source} holds {held:,} bytes of data, but its header's {shape_text(shape)} cells "
            f"take {needed:,}. Copy it again, or correct the header's sizes and data type."
        )
    cells = np.asarray(np.memmap(source, stored.dtype, "r", stored.offset, shape))
    return header, cells.transpose([axes.index(axis) for axis in "bls"])


def _with_bands(matrix: Matrix, is_kept: np.ndarray, others: str) -> Matrix:
    if is_kept.all():
        return matrix
    names = matrix.row_names or [str(band + 1) for band in range(len(is_kept))]
    return replace(
        matrix,
        values=matrix.values[is_kept],
        row_names=[names[band] for band in np.flatnonzero(is_kept)],
        left_out=(*matrix.left_out, f"{others}: {np.count_nonzero(~is_kept):,}"),
    )


def _without_fill(matrix: Matrix, fill: float) -> Matrix:
    """Drop the bands and pixels that hold only ``fill``. Any other such cell is missing."""

    def is_fill(values: np.ndarray) -> np.ndarray:
        return np.isnan(values) if math.isnan(fill) else values == fill

    matrix = _with_bands(
        matrix, np.asarray(~is_fill(matrix.values).all(axis=1)), "the bands with no data"
    )
    has_data = ~is_fill(matrix.values).all(axis=0)
    if matrix.scene is not None and not has_data.all():
        is_kept = has_data.reshape(matrix.scene.shape)
        matrix = replace(
            matrix,
            values=matrix.values[:, has_data],
            column_names=[f"line {y} sample {x}" for y, x in (np.argwhere(is_kept) + 1).tolist()],
            scene=np.where(is_kept, np.cumsum(has_data).reshape(is_kept.shape) - 1, -1),
            left_out=(*matrix.left_out, f"the pixels with no data: {np.sum(~has_data):,}"),
        )
    # Beside other bands, a zero is a dark one.
    if fill and (gaps := is_fill(matrix.values)).any():
        matrix = replace(matrix, values=np.where(gaps, np.float32("nan"), matrix.values))
    return matrix
