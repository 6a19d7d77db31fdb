import numpy as np
import pytest
from PIL import Image

from sparsenmf import InputError
from sparsenmf.data import images
from sparsenmf.data.recordings import pair_recordings


def fill(folder, *names):
    for name in names:
        (folder / name).write_text("content")
    return folder


def test_pairs_ignore_case_hidden_files_and_documents(tmp_path):
    fill(tmp_path, "Op. 9.WAV", "op. 9.MID", "b.flac", "b.mid", "b.txt", "._b.flac", "README.txt")
    assert pair_recordings(tmp_path) == {
        "Op. 9": (tmp_path / "Op. 9.WAV", tmp_path / "op. 9.MID"),
        "b": (tmp_path / "b.flac", tmp_path / "b.txt"),
    }


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.wav", "b.tsv"], r"no label file for a\.wav; no recording for b\.tsv"),
        (["a.wav", "a.mp3", "a.tsv"], r"share a name: a\.wav, a\.mp3"),
        (["a.tsv"], "holds no recordings"),
        ([f"{number}.wav" for number in range(10)], "and 2 more"),
    ],
)
def test_unpaired_files_are_named(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        pair_recordings(fill(tmp_path, *names))


def test_empty_files_are_named(tmp_path):
    fill(tmp_path, "a.wav", "b.tsv")
    for name in ("a.mid", "b.m4a"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=r"are empty.*: a\.mid, b\.m4a"):
        pair_recordings(tmp_path)


def test_missing_folder(tmp_path):
    with pytest.raises(InputError, match="absent"):
        pair_recordings(tmp_path / "absent")


RAMP = np.arange(12, dtype=np.uint8).reshape(3, 4) * 20


@pytest.fixture
def labelled(tmp_path):
    for label in ("cat", "dog"):
        (tmp_path / label).mkdir()
        Image.fromarray(RAMP).save(tmp_path / label / "grey.png")
    return tmp_path


def test_every_pixel_format_gives_the_same_upright_image(labelled):
    dog = labelled / "dog"
    Image.fromarray(RAMP).convert("RGB").save(dog / "colour.BMP")
    Image.fromarray(RAMP.astype(np.uint16) * 257).save(dog / "deep.png")
    Image.fromarray(np.dstack([0 * RAMP] * 3 + [255 - RAMP])).save(dog / "ink.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(np.rot90(RAMP)).save(dog / "turned.png", exif=turned)
    fill(dog, "Thumbs.db", "._grey.png")
    pixels, labels = images.read_images(labelled)
    assert labels.tolist() == ["cat"] + ["dog"] * 5
    assert pixels.dtype == np.float32
    np.testing.assert_allclose(pixels, np.tile(RAMP / 255, (6, 1, 1)), atol=1e-6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda top: fill(top, "dog/bad.png"), r"bad\.png cannot be read"),
        (lambda top: fill(top, "loose.png"), r"no label for loose\.png"),
        (lambda top: (top / "fox").mkdir(), "for the label fox"),
        (lambda top: Image.fromarray(RAMP.T).save(top / "dog/z.png"), r"z\.png is 3 x 4"),
        (lambda top: (top / "dog").rename(top / ".dog"), "two or more labels"),
    ],
)
def test_a_bad_image_folder_is_explained(labelled, spoil, message):
    spoil(labelled)
    with pytest.raises(InputError, match=message):
        images.read_images(labelled)


def test_too_many_pixels(labelled, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 23)
    with pytest.raises(InputError, match="over the limit"):
        images.read_images(labelled)
