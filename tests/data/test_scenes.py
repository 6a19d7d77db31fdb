"""Cubes of spectra, as ENVI files and as arrays, and folders of images."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from spectral.io import envi

from sparsenmf import InputError
from sparsenmf.data import matrix
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.matrix import Matrix
from sparsenmf.data.orientation import orient

CUBE = np.random.default_rng(0).integers(1, 250, (3, 4, 5))  # lines x samples x bands
BANDS = ["400.5", "410", "420", "415", "430"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(cube=CUBE, header=(), dtype="i2", **options):
    metadata = {"wavelength": BANDS, **dict(header)}
    envi.save_image("s.hdr", cube, dtype=dtype, metadata=metadata, force=True, **options)


def edit_header(old, new):
    text = Path("s.hdr").read_text()
    assert old in text
    Path("s.hdr").write_text(text.replace(old, new))


def as_cube(data):
    return data.values.T[data.scene]


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
@pytest.mark.parametrize(("dtype", "byteorder"), [("u1", 0), ("i2", 1), ("f4", 1), ("f8", 0)])
def test_every_layout_of_envi_gives_the_same_scene(interleave, dtype, byteorder):
    save(interleave=interleave, dtype=dtype, byteorder=byteorder)
    edit_header(f"interleave = {interleave}", f"Interleave = {interleave.title()}")
    edit_header("header offset = 0", "header offset = 3")
    Path("s.img").write_bytes(b"top" + Path("s.img").read_bytes())
    for name in ("s.hdr", "s.img"):
        data = orient(read_matrix(name))
        np.testing.assert_array_equal(as_cube(data), CUBE)
        assert data.feature_names == BANDS


def test_bad_bands_and_pixels_with_no_data_are_left_out():
    cube = CUBE.copy()
    cube[0, 1] = cube[:, :, 4] = -9999
    header = {"bbl": [1, 0, 1, 1, 1], "data ignore value": -9999, "reflectance scale factor": 100}
    save(cube, header)
    found = read_matrix("s.hdr")
    assert (found.row_names, len(found.left_out)) == (["400.5", "420", "415"], 3)
    assert found.column_names[:2] == ["line 1 sample 1", "line 1 sample 3"]
    is_there = found.scene >= 0
    assert np.argwhere(~is_there).tolist() == [[0, 1]]
    np.testing.assert_allclose(as_cube(found)[is_there], CUBE[is_there][:, [0, 2, 3]] / 100, 1e-6)

    cube[2, 2, 0] = -9999
    save(cube, header)
    with pytest.raises(InputError, match="--missing ignore"):
        read_matrix("s.hdr")
    assert np.isnan(as_cube(read_matrix("s.hdr", gaps=True))[2, 2, 0])


def test_a_spectral_library_has_a_named_column_for_each_spectrum():
    header = {"wavelength": BANDS, "spectra names": list("abcd")}
    envi.SpectralLibrary(CUBE[0].astype("f4"), header).save("library")
    found = read_matrix("library.sli")
    np.testing.assert_array_equal(found.values, CUBE[0].T)
    assert (found.column_names, found.scene) == (list("abcd"), None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lines = 3", "lines = 4", "holds 120 bytes.*take 160"),
        ("data type = 2", "data type = 1", "holds 120 bytes.*take 60"),
        ("bands = 5", "", 'parameter "bands" missing'),
        ("410 ,", "", "a list in its header"),
        ("ENVI\n", "Radiance\n", "not appear to be an ENVI header"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(old, new, message):
    save()
    edit_header(old, new)
    with pytest.raises(InputError, match=message):
        read_matrix("s.hdr")


def test_envi_needs_its_data_and_keeps_the_limit(monkeypatch):
    save()
    Path("s.img").unlink()
    with pytest.raises(InputError, match="no data file beside it"):
        read_matrix("s.hdr")
    monkeypatch.setattr(matrix, "MAX_CELLS", 59)
    with pytest.raises(InputError, match="over the limit"):
        read_matrix("s.hdr")


@pytest.mark.parametrize("order", "CF")
def test_the_pixels_of_a_cube_keep_their_spectra_and_places(order):
    np.testing.assert_array_equal(as_cube(orient(Matrix(CUBE, order=order), "pixels")), CUBE)
    bands_first = Matrix(CUBE.transpose(2, 0, 1), order=order)
    np.testing.assert_array_equal(as_cube(orient(bands_first, scene_shape=(3, 4))), CUBE)
    with pytest.raises(InputError, match="15 pixels, but there are 12 samples"):
        orient(bands_first, scene_shape=(3, 5))


def test_three_axes_that_may_be_a_cube_are_never_merged_in_silence():
    rng = np.random.default_rng(0)
    smooth = rng.random((9, 30, 1)) * np.linspace(1, 2, 40)
    for cube in (rng.random((6, 6, 9)), smooth):
        with pytest.raises(InputError, match="--samples pixels"):
            orient(Matrix(cube))
        assert len(orient(Matrix(cube), "columns").values) == len(cube)
    with pytest.warns(UserWarning, match="--samples pixels"):
        assert orient(Matrix(rng.random((16, 30, 10)))).values.shape == (16, 300)


def test_a_folder_of_images_has_a_named_column_for_each():
    names = ["top.PNG", "a/0.pgm", "a/deep/1.tif", "b/0.bmp"]
    for name, image in zip([*names, "b/.hidden.png"], CUBE.transpose(2, 0, 1), strict=True):
        Path("faces", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.astype("u1")).save(Path("faces", name))
    Path("faces/README.txt").write_text("Four faces")
    data = orient(read_matrix("faces"))
    assert (data.sample_names, data.image_shape) == (names, (3, 4))
    np.testing.assert_allclose(255 * data.values.reshape(3, 4, 4), CUBE[:, :, :4], 1e-6)
    Image.new("L", (2, 2)).save("faces/b/small.png")
    with pytest.raises(InputError, match=r"small\.png is 2 x 2 pixels"):
        read_matrix("faces")


def test_another_folder_lists_the_files_to_choose_from():
    Path("outs").mkdir()
    np.save("outs/m.npy", CUBE[0])
    with pytest.raises(InputError, match=r"is a folder.*Name one of its files: m\.npy"):
        read_matrix("outs")
