import shutil
import zipfile
from hashlib import md5

import numpy as np
import pytest
import soundfile

from sparsenmf import InputError
from sparsenmf.data import official
from sparsenmf.data.audio import read_audio
from sparsenmf.data.notes import read_notes

STEMS = {
    "MUS/MAPS_MUS-ty_mai": 60,
    "MUS/MAPS_MUS-chpn-e01": 61,
    "ISOL/NO/MAPS_ISOL_NO_F_S0_M21": 21,
    "ISOL/NO/MAPS_ISOL_NO_P_S1_M108": 108,
    "ISOL/ST/MAPS_ISOL_ST_F_S0_M30": 30,
}


@pytest.fixture
def folder(tmp_path):
    """The archive's layout. Each recording is half a second at a level of pitch / 128."""
    for stem, pitch in STEMS.items():
        path = tmp_path / "unpacked" / "ENSTDkCl" / f"{stem}_ENSTDkCl.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.full((22_050, 2), pitch / 128), 44_100)
        labels = f"OnsetTime\tOffsetTime\tMidiPitch\r\n0.1\t0.7\t{pitch}\r\n"
        path.with_suffix(".txt").write_bytes(labels.encode())
    return tmp_path / "unpacked"


@pytest.fixture
def archive(folder, tmp_path):
    shutil.make_archive(tmp_path / "ENSTDkCl", "zip", folder)
    return tmp_path / "ENSTDkCl.zip"


@pytest.fixture(params=["archive", "folder"])
def source(request):
    return request.getfixturevalue(request.param)


def test_lists_and_unpacks_only_what_is_asked(source, tmp_path):
    assert official.list_pieces(source) == ["chpn-e01", "ty_mai"]
    out = tmp_path / "out"
    official.unpack_piece(source, "chpn-e01", out / "a.wav", out / "a.txt")
    assert sorted(path.name for path in out.iterdir()) == ["a.txt", "a.wav"]
    assert read_notes(out / "a.txt").rows() == [(0.1, 0.7, 61, 64)]
    assert np.all(read_audio(out / "a.wav")[0] == 61 / 128)
    with pytest.raises(InputError, match="no piece 'bach'"):
        official.unpack_piece(source, "bach", out / "b.wav", out / "b.txt")


def test_isolated_notes_keep_their_labels_when_joined(source, tmp_path):
    out = tmp_path / "out"
    official.join_isolated_notes(source, out / "a.wav", out / "a.tsv")
    assert read_notes(out / "a.tsv").rows() == [(0.1, 0.5, 21, 64), (0.6, 1.0, 108, 64)]
    audio, rate = read_audio(out / "a.wav")
    assert (audio.shape, rate) == ((2, 44_100), 44_100)
    np.testing.assert_array_equal(audio[0], np.repeat([21 / 128, 108 / 128], 22_050))
    assert len(list(out.iterdir())) == 2


def test_paths_in_the_archive_decide_nothing(archive, tmp_path):
    with zipfile.ZipFile(archive, "a") as file:
        for suffix in ("wav", "txt"):
            file.writestr(f"../MAPS_MUS-stray_ENSTDkCl.{suffix}", suffix)
    before = set(tmp_path.rglob("*"))
    out = tmp_path / "deep" / "out"
    official.unpack_piece(archive, "stray", out / "a.wav", out / "a.txt")
    assert set(tmp_path.rglob("*")) - before == {out.parent, out, out / "a.wav", out / "a.txt"}


def test_what_is_wrong_with_a_source_is_named(folder, archive, tmp_path):
    next(folder.rglob("*ty_mai*.txt")).unlink()
    archive.write_bytes(archive.read_bytes()[:-200])
    for source, message in [
        (folder, r"lacks MAPS_MUS-ty_mai_ENSTDkCl\.txt"),
        (folder / "ENSTDkCl" / "ISOL", r"holds no MAPS_MUS-\*"),
        (archive, "cannot be read as a zip"),
        (tmp_path / "absent.zip", r"no .*absent\.zip"),
    ]:
        with pytest.raises(InputError, match=message):
            official.list_pieces(source)


def test_download_checks_the_md5(server, archive, tmp_path):
    server.files["/a.zip"] = archive.read_bytes()
    target, url = tmp_path / "out" / "a.zip", f"{server.url}/a.zip"
    with pytest.raises(InputError, match=f"wrong checksum.*{official.MD5}"):
        official.download_archive(target, url)
    assert not any(target.parent.iterdir())
    official.download_archive(target, url, md5(archive.read_bytes()).hexdigest())
    assert official.list_pieces(target) == ["chpn-e01", "ty_mai"]


def test_the_compact_edition_is_among_the_thirty_pieces(real_data):
    compact = {path.stem[9:-9] for path in real_data.glob("maps/MAPS_MUS-*.flac")}
    assert len(compact) == 19 and len(set(official.PIECES)) == 30
    assert compact < set(official.PIECES)
