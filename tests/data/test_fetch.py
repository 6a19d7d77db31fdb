from hashlib import sha256
from pathlib import Path

import pytest

from sparsenmf import InputError
from sparsenmf.data.fetch import Entry, fetch, has_checksum, read_manifest

BODY = bytes(range(256)) * 400
MANIFEST = Path(__file__).parents[2] / "config" / "manifest.tsv"


@pytest.fixture
def entry(server):
    server.files["/pinned"] = BODY
    return Entry("maps/a b.bin", len(BODY), sha256(BODY).hexdigest(), f"{server.url}/pinned")


def test_downloads_once_and_keeps_the_file(server, entry, tmp_path):
    for _ in range(2):
        fetch(entry, tmp_path / "new" / "a.bin")
    assert (tmp_path / "new" / "a.bin").read_bytes() == BODY
    assert server.requests == ["/pinned"]


def test_a_damaged_local_copy_is_replaced(entry, tmp_path):
    (tmp_path / "a.bin").write_bytes(BODY[:-1])
    fetch(entry, tmp_path / "a.bin")
    assert (tmp_path / "a.bin").read_bytes() == BODY


@pytest.mark.parametrize("ending", ["", "/"])
def test_web_mirror(server, entry, tmp_path, ending):
    server.files["/copy/maps/a%20b.bin"] = BODY
    fetch(entry, tmp_path / "a.bin", f"{server.url}/copy{ending}")
    assert (tmp_path / "a.bin").read_bytes() == BODY
    assert "/pinned" not in server.requests


def test_folder_mirror_is_checked_and_never_falls_back(server, entry, tmp_path):
    target, source = tmp_path / "out" / "a.bin", tmp_path / entry.file
    with pytest.raises(InputError, match=r"a b\.bin.*No such file.*mirror="):
        fetch(entry, target, tmp_path)
    source.parent.mkdir()
    source.write_bytes(BODY[::-1])
    with pytest.raises(InputError, match="wrong checksum"):
        fetch(entry, target, tmp_path)
    assert not any(target.parent.iterdir())
    source.write_bytes(BODY)
    fetch(entry, target, tmp_path)
    assert target.read_bytes() == BODY
    assert not server.requests


def test_a_cut_connection_is_tried_again(server, entry, tmp_path):
    server.cuts = 2
    fetch(entry, tmp_path / "a.bin")
    assert (tmp_path / "a.bin").read_bytes() == BODY


@pytest.mark.parametrize(
    ("body", "cuts", "cause"),
    [(BODY, 99, "connection was cut"), (BODY[::-1], 0, "wrong checksum"), (None, 0, "404")],
    ids=["cut", "checksum", "missing"],
)
def test_a_failure_names_cause_and_fix_and_leaves_nothing(
    server, entry, tmp_path, body, cuts, cause
):
    server.files["/pinned"], server.cuts = body, cuts
    with pytest.raises(InputError, match=f"/pinned.*{cause}.*mirror="):
        fetch(entry, tmp_path / "a.bin")
    assert not any(tmp_path.iterdir())


def test_manifest_matches_the_mirror(real_data):
    entries = read_manifest(MANIFEST)
    assert len(entries) == 1 + 2 * 20
    for entry in entries.values():
        assert (real_data / entry.file).stat().st_size == entry.bytes
        assert has_checksum(real_data / entry.file, f"sha256:{entry.sha256}")


def test_malformed_manifest(tmp_path):
    (tmp_path / "m.tsv").write_text("file\turl\na\tb\n")
    with pytest.raises(InputError, match="file, bytes, sha256, url"):
        read_manifest(tmp_path / "m.tsv")
