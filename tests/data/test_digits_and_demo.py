import numpy as np
import pytest
from scipy.io import savemat

from sparsenmf import InputError
from sparsenmf.data.demo import demo_digits, write_demo_piano
from sparsenmf.data.notes import read_notes
from sparsenmf.data.recordings import pair_recordings
from sparsenmf.data.usps import read_usps
from sparsenmf.erb import KEYS
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.piano.labels import isolated_note_dictionary, label_atoms
from sparsenmf.piano.truth import piano_roll


def test_real_usps_is_distinct_upright_and_rightly_labelled(real_data):
    images, labels = read_usps(real_data / "usps" / "usps_all.mat")
    assert (images.shape, images.dtype, images.max()) == ((11_000, 16, 16), np.float32, 1)
    assert len({image.tobytes() for image in images}) == 11_000
    means = [images[labels == digit].mean(axis=0) for digit in range(10)]
    assert np.argmin([mean[7:10, 7:10].sum() for mean in means]) == 0  # the hole
    assert means[6][8:].sum() > means[6][:8].sum()
    assert means[7][:8].sum() > 1.5 * means[7][8:].sum()


def test_other_files_are_not_taken_for_usps(tmp_path):
    savemat(tmp_path / "small.mat", {"data": np.zeros((4, 4), np.uint8)})
    (tmp_path / "text.mat").write_text("not a matrix")
    for name in ("small.mat", "text.mat", "absent.mat"):
        with pytest.raises(InputError, match=f"{name} is not usps_all"):
            read_usps(tmp_path / name)


def test_demo_digits():
    images, labels = demo_digits()
    assert (images.shape, images.min(), images.max()) == ((1797, 8, 8), 0, 1)
    assert set(labels) == set(range(10))


def test_demo_piano_is_seeded_and_sounds_as_labelled(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_demo_piano(tmp_path / name, 2, 2, seed)
    a, b, c = ((tmp_path / name / "demo_02.flac").read_bytes() for name in "abc")
    assert a == b != c
    pairs = pair_recordings(tmp_path / "a")
    assert list(pairs) == ["demo_01", "demo_02", "scale"]
    spectrogram, _ = erbt_file(pairs["scale"][0])
    roll = piano_roll(read_notes(pairs["scale"][1]), spectrogram.shape[1])
    pitches = label_atoms(isolated_note_dictionary(spectrogram, roll), divide=False)
    np.testing.assert_array_equal(pitches[15:], KEYS[15:])  # the grid blurs the lowest keys
