"""Take the piano paper's recordings from the official MAPS archive, as a zip or unpacked.

Files are copied to paths that the caller names, so no path in an archive decides where
anything is written.
"""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from sparsenmf.data.audio import read_audio
from sparsenmf.data.fetch import retrieve
from sparsenmf.data.notes import Notes, read_notes, write_notes
from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path

URL = "https://zenodo.org/records/18160555/files/ENSTDkCl.zip"
MD5 = "72bbdf40eb7af69225755e165a0a0a08"
# Known ahead, so that a run can be planned before the archive is downloaded.
PIECES = (
    *("alb_se2", "bk_xmas1", "bk_xmas4", "bk_xmas5", "bor_ps6", "chpn-e01", "chpn-p19"),
    *("deb_clai", "deb_menu", "grieg_butterfly", "liz_et6", "liz_et_trans5", "liz_rhap09"),
    *("mz_311_1", "mz_331_2", "mz_331_3", "mz_332_2", "mz_333_2", "mz_333_3", "mz_545_3"),
    *("mz_570_1", "pathetique_1", "schu_143_3", "schuim-1", "scn15_11", "scn15_12", "scn16_3"),
    *("scn16_4", "ty_maerz", "ty_mai"),
)

_PIECE = r"MAPS_MUS-([\w-]+)_ENSTDkCl"
_ISOLATED_NOTE = r"MAPS_ISOL_NO_([PMF]_S[01]_M\d+)_ENSTDkCl"

Member = Path | zipfile.Path


def download_archive(target: str | Path, url: str = URL, md5: str = MD5) -> None:
    """Download the archive (2.6 GB) and keep it if its checksum holds."""
    advice = "run again, or fetch ENSTDkCl.zip yourself and name it in the config"
    retrieve(url, target, f"md5:{md5}", advice)


def list_pieces(source: str | Path) -> list[str]:
    """The short names of the pieces in a zip or folder. Unpacks nothing."""
    with _members(source) as members:
        return list(_pairs(source, members, _PIECE))


def unpack_piece(source: str | Path, piece: str, audio: str | Path, labels: str | Path) -> None:
    """Copy one piece's WAV file to ``audio`` and its note list to ``labels``."""
    with _members(source) as members:
        pairs = _pairs(source, members, _PIECE)
        if piece not in pairs:
            raise InputError(f"{source} holds no piece {piece!r}. It has: {', '.join(pairs)}.")
        with atomic_path(audio) as audio_copy, atomic_path(labels) as labels_copy:
            _copy(pairs[piece][0], audio_copy)
            _copy(pairs[piece][1], labels_copy)


def join_isolated_notes(source: str | Path, audio: str | Path, labels: str | Path) -> None:
    """Write all the isolated notes, one after another, as one WAV file and one note list."""
    rows = []
    with _members(source) as members, atomic_path(audio) as partial:
        recordings = _read_pairs(_pairs(source, members, _ISOLATED_NOTE), partial.parent)
        first = next(recordings)
        with soundfile.SoundFile(partial, "w", first[2], len(first[1]), "PCM_16") as joined:
            for name, samples, rate, notes in chain([first], recordings):
                if (rate, len(samples)) != (joined.samplerate, joined.channels):
                    raise InputError(
                        f"In {source}, {name} differs from {first[0]} in sample rate or channels. "
                        "Give the archive as it was published."
                    )
                start, end = joined.frames / rate, (joined.frames + samples.shape[1]) / rate
                rows += [
                    (min(start + onset, end), min(start + offset, end), pitch, velocity)
                    for onset, offset, pitch, velocity in notes.rows()
                ]
                joined.write(samples.T)
        write_notes(Notes.from_rows(rows), labels)


@contextmanager
def _members(source: str | Path) -> Iterator[dict[str, Member]]:
    """The files of a zip or a folder at any depth, by name."""
    path = Path(source).expanduser()
    if path.is_dir():
        yield {member.name: member for member in sorted(path.rglob("MAPS_*"))}
        return
    if not path.exists():
        raise InputError(f"There is no {source}. Give ENSTDkCl.zip or its unpacked folder.")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [zipfile.Path(archive, name) for name in archive.namelist()]
            yield {member.name: member for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(
            f"{source} cannot be read as a zip file ({error}). Fetch it again, or unpack it "
            "yourself and give the folder."
        ) from error


def _pairs(
    source: str | Path, members: dict[str, Member], pattern: str
) -> dict[str, tuple[Member, Member]]:
    """Audio and labels of each recording whose name fits the pattern, by the pattern's group."""
    matches = (re.fullmatch(rf"({pattern})\.(wav|txt)", name) for name in members)
    stems = dict(sorted((match[2], match[1]) for match in matches if match))
    if not stems:
        example = re.sub(r"\(.*\)", "*", pattern)
        raise InputError(
            f"{source} holds no {example}.wav. Give ENSTDkCl.zip or its whole unpacked folder."
        )
    for name in (f"{stem}.{suffix}" for stem in stems.values() for suffix in ("wav", "txt")):
        if name not in members:
            raise InputError(f"{source} lacks {name}. Fetch or unpack the archive again.")
    return {key: (members[f"{stem}.wav"], members[f"{stem}.txt"]) for key, stem in stems.items()}


def _copy(member: Member, target: Path) -> None:
    with member.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer)


def _read_pairs(
    pairs: dict[str, tuple[Member, Member]], scratch: Path
) -> Iterator[tuple[str, np.ndarray, int, Notes]]:
    """Name, samples, rate and notes of each recording, unpacking one at a time."""
    for sound, notes in pairs.values():
        with TemporaryDirectory(prefix=".partial-", dir=scratch) as folder:
            for member in (sound, notes):
                _copy(member, Path(folder, member.name))
            samples, rate = read_audio(Path(folder, sound.name))
            labels = read_notes(Path(folder, notes.name))
        yield sound.name, samples, rate, labels
