import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from hashlib import sha256
from pathlib import Path

import pytest

from sparsenmf import InputError
from sparsenmf.data.fetch import Entry, fetch, has_checksum, read_manifest

BODY = random.Random(0).randbytes(1 << 22)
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
    assert server.waits == [1, 2]


def test_a_cut_download_resumes_for_as_long_as_it_gets_further(server, entry, tmp_path):
    server.cuts, server.has_ranges = 6, True
    fetch(entry, tmp_path / "a.bin")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]
    starts = [len(BODY) - len(BODY) // 2**cuts for cuts in range(1, 7)]
    assert [sent["Range"] for sent in server.headers[1:]] == [f"bytes={n}-" for n in starts]
    assert all(sent["User-Agent"].startswith("sparsenmf/") for sent in server.headers)


@pytest.mark.parametrize("still_has_ranges", [True, False])
def test_the_next_run_resumes_too(server, entry, tmp_path, still_has_ranges):
    server.cuts, server.has_ranges = 99, True
    with pytest.raises(InputError, match="next run resumes after"):
        fetch(entry, tmp_path / "a.bin")
    assert not (tmp_path / "a.bin").exists()
    server.cuts, server.has_ranges = 0, still_has_ranges
    fetch(entry, tmp_path / "a.bin")
    assert int(server.headers[-1]["Range"][6:-1]) > len(BODY) // 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]


def test_two_downloads_of_one_file_do_not_mix(server, entry, tmp_path):
    server.has_ranges = True
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: fetch(entry, tmp_path / "a.bin"), range(2)))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]


def test_retry_after_is_honoured(server, entry, tmp_path):
    soon = formatdate(time.time() + 300, usegmt=True)
    server.refusals = [(429, {"Retry-After": 30}), (503, {"Retry-After": soon}), (502, {})]
    fetch(entry, tmp_path / "a.bin")
    assert server.waits == [30, pytest.approx(300, abs=60), 1]


def test_a_wait_that_the_server_asks_for_uses_up_no_try(server, entry, tmp_path):
    server.refusals = [(429, {"Retry-After": 2})] * 9
    fetch(entry, tmp_path / "a.bin")
    assert (tmp_path / "a.bin").read_bytes() == BODY
    assert server.waits == [2] * 9


def test_the_asked_waits_end_at_ten_minutes_in_all(server, entry, tmp_path):
    server.refusals = [(429, {"Retry-After": 200})] * 9
    with pytest.raises(InputError, match=r"429.*wait of 200 s\. Wait for that long, then run"):
        fetch(entry, tmp_path / "a.bin")
    assert server.waits == [200] * 3
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "asked", [None, "0", "-5", "soon", formatdate(0, usegmt=True), "1 Jan 99999 00:00:00 GMT"]
)
def test_a_refusal_with_no_usable_wait_gets_the_usual_tries(server, entry, tmp_path, asked):
    server.refusals = [(429, {"Retry-After": asked} if asked else {})] * 9
    with pytest.raises(InputError, match="429"):
        fetch(entry, tmp_path / "a.bin")
    assert server.waits == [1, 2, 4, 8]


@pytest.mark.parametrize(
    ("refusal", "cause"), [((403, {}), "403"), ((429, {"Retry-After": 3600}), "wait of 3,600 s")]
)
def test_no_try_is_made_that_cannot_help(server, entry, tmp_path, refusal, cause):
    server.refusals = [refusal]
    with pytest.raises(InputError, match=cause):
        fetch(entry, tmp_path / "a.bin")
    assert (len(server.requests), server.waits) == (1, [])


def test_what_snakemake_imports_at_each_start_is_light():
    code = "import sys, sparsenmf.data.fetch, sparsenmf.data.recordings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "av", "requests", "pandas", "mido"} & set(loaded)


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
    assert len(entries) == 1 + 2 * 20 + 8 + 2 + 2 * 55
    for entry in entries.values():
        assert (real_data / entry.file).stat().st_size == entry.bytes
        assert has_checksum(real_data / entry.file, f"sha256:{entry.sha256}")


def test_malformed_manifest(tmp_path):
    (tmp_path / "m.tsv").write_text("file\turl\na\tb\n")
    with pytest.raises(InputError, match="file, bytes, sha256, url"):
        read_manifest(tmp_path / "m.tsv")
