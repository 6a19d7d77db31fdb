"""Where each edition's recordings lie, checked before any job starts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.pipeline.run import DOWNLOADS, Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import file_name
from sparsenmf.pipeline.stamps import DataPath

ARCHIVE = f"{DOWNLOADS}/official/ENSTDkCl.zip"
MAPS_CORPORA = ("ENSTDkCl", "ENSTDkAm", "AkPnBsdf", "SptkBGCl")
PAPERS_CORPUS = MAPS_CORPORA[0]
_SCALE = "maps/MAPS_ISOL_CH0.1_F_ENSTDkCl"
_DEMO_PIECES = 3


class Recording(NamedTuple):
    audio: DataPath
    labels: DataPath


@dataclass
class Recordings:
    """The recordings that a run picks, keyed by ``file_name``."""

    pieces: dict[str, Recording] = field(default_factory=dict)
    isolated: dict[str, Recording] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)  # for run.json
    is_whole: bool = False  # they are all the pieces of one of the paper's editions
    bins: int = 512  # the most that they can fill
    archive: DataPath = DataPath(ARCHIVE)  # noqa: RUF009

    @property
    def files(self) -> list[DataPath]:
        return [file for each in (*self.pieces.values(), *self.isolated.values()) for file in each]


def select_pieces(wanted: str | int | list[str], available: Iterable[str]) -> list[str]:
    """The pieces that the setting piano.pieces picks, in a fixed order."""
    names = {unquote(piece): piece for piece in available}
    if not isinstance(wanted, list):
        return list(names.values())[: wanted if isinstance(wanted, int) else None]
    for name in wanted:
        if name not in names:
            raise unknown_name("piece", name, names)
    return [piece for name, piece in names.items() if name in wanted]


def demo_count(piano: Settings) -> int:
    return piano["pieces"] if isinstance(piano["pieces"], int) else _DEMO_PIECES


def find_recordings(piano: Settings, run: Run) -> Recordings:
    match piano["edition"]:
        case "compact":
            return _compact(piano, run)
        case "demo":
            names = [f"demo_{number + 1:02d}" for number in range(demo_count(piano))]
            return _made(piano, run, names, "flac")
        case "official":
            return _official(piano, run)
        case _:
            return _own(piano)


def _pair(stem: str, audio: str, labels: str) -> Recording:
    return Recording(DataPath(f"{stem}.{audio}"), DataPath(f"{stem}.{labels}"))


def compact_corpus(name: str, wanted: str | int | list[str], manifest: Iterable[str]) -> Recordings:
    """Those of the wanted pieces that the manifest has in this MAPS corpus."""
    matches = (re.fullmatch(rf"(.+/MAPS_MUS-(.+)_{name})\.flac", file) for file in manifest)
    stems = {found[2]: f"{DOWNLOADS}/{found[1]}" for found in matches if found}
    if isinstance(wanted, list):
        wanted = [piece for piece in wanted if piece in stems]
    pieces = {n: _pair(stems[n], "flac", "tsv") for n in select_pieces(wanted, stems)}
    return Recordings(pieces, is_whole=len(pieces) == len(stems), bins=398)


def _compact(piano: Settings, run: Run) -> Recordings:
    picked = select_pieces(
        piano["pieces"], compact_corpus(PAPERS_CORPUS, "all", run.manifest).pieces
    )
    found = compact_corpus(PAPERS_CORPUS, picked, run.manifest)
    found.isolated = {"scale": _pair(f"{DOWNLOADS}/{_SCALE}", "wav", "txt")}
    names = (file.removeprefix(f"{DOWNLOADS}/") for file in found.files)
    found.data = {name: run.manifest[name].sha256 for name in names}
    return found


def _made(piano: Settings, run: Run, names: Iterable[str], suffix: str) -> Recordings:
    """Recordings that rules write into the run's folder."""
    stem = f"{run.base.tree}/data/"
    pieces = {n: _pair(stem + n, suffix, "tsv") for n in select_pieces(piano["pieces"], names)}
    return Recordings(pieces, {"scale": _pair(f"{stem}scale", suffix, "tsv")})


def _official(piano: Settings, run: Run) -> Recordings:
    from sparsenmf.data import official

    source = piano["path"] and Path(piano["path"]).expanduser().absolute()
    names = official.list_pieces(source) if source else official.PIECES
    found = _made(piano, run, map(file_name, names), "wav")
    found.is_whole = len(found.pieces) == len(official.PIECES)
    found.data = {"ENSTDkCl.zip": f"md5:{official.MD5}"}
    if source:
        found.archive = DataPath(source)
        found.data = {"archive": found.archive}
    return found


def _own(piano: Settings) -> Recordings:
    from sparsenmf.data.audio import check_audio
    from sparsenmf.data.recordings import pair_recordings

    def paired(folder: str | None) -> dict[str, Recording]:
        pairs = pair_recordings(Path(folder).expanduser().absolute()) if folder else {}
        return {file_name(name): Recording(*map(DataPath, pair)) for name, pair in pairs.items()}

    given = paired(piano["path"])
    pieces = {piece: given[piece] for piece in select_pieces(piano["pieces"], given)}
    found = Recordings(pieces, paired(piano["isolated"]))
    for folder, group in (("recordings", found.pieces), ("isolated", found.isolated)):
        for recording in group.values():
            if not check_audio(recording.audio, most_seconds=0.1).samples:
                raise InputError(f"{recording.audio} holds no sound. Replace or remove it.")
            found.data |= {f"{folder}/{Path(file).name}": file for file in recording}
    return found
