"""Where each edition's images and recordings lie, checked before any job starts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from sparsenmf.data.fetch import Entry
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.pipeline.plan.fingerprint import Checksums, digest_of
from sparsenmf.pipeline.plan.settings import Settings

DOWNLOADS = "data"
USPS = "usps/usps_all.mat"
ARCHIVE = f"{DOWNLOADS}/official/ENSTDkCl.zip"
_SCALE = "maps/MAPS_ISOL_CH0.1_F_ENSTDkCl"
_COMPACT_PIECE = re.compile(r"(maps/MAPS_MUS-(.+)_ENSTDkCl)\.flac")
_DEMO_PIECES = 3
_USPS_PER_DIGIT = 1100


class Recording(NamedTuple):
    audio: str
    labels: str


@dataclass
class Images:
    """The digit images. ``features`` is None while only reading them would tell."""

    files: list[str]
    classes: int = 10
    features: int | None = None
    checksums: dict[str, str] = field(default_factory=dict)
    own_files: list[Path] = field(default_factory=list)


@dataclass
class Recordings:
    """The piano recordings, keyed by ``file_name``. ``bins`` is the most that they can fill."""

    pieces: dict[str, Recording]
    isolated: dict[str, Recording]
    bins: int = 512
    checksums: dict[str, str] = field(default_factory=dict)


def file_name(piece: str) -> str:
    """A piece's name with whatever a path or wildcard could trip on escaped; unquote undoes it."""
    return re.sub(r"[^\w.-]", lambda found: quote(found[0], safe="").replace("~", "%7E"), piece)


def select_pieces(wanted: str | int | list[str], available: Iterable[str]) -> list[str]:
    """The pieces that the setting piano.pieces picks, in a fixed order."""
    names = {unquote(piece): piece for piece in available}
    if not isinstance(wanted, list):
        return list(names.values())[: wanted if isinstance(wanted, int) else None]
    for name in wanted:
        if name not in names:
            raise unknown_name("piece", name, names)
    return [piece for name, piece in names.items() if name in wanted]


def _downloads(files: list[str], manifest: dict[str, Entry], sums: Checksums) -> dict[str, str]:
    """The files' checksums. Snakemake would take a copy that is already there on trust."""
    present = [file for file in files if Path(DOWNLOADS, file).is_file()]
    for file, found in zip(present, sums.of(Path(DOWNLOADS, f) for f in present), strict=True):
        if found != manifest[file].sha256:
            raise InputError(
                f"{DOWNLOADS}/{file} does not have the checksum in config/manifest.tsv, so it is "
                "damaged or of another edition. Delete it and run again."
            )
    return {file: manifest[file].sha256 for file in files}


def find_images(digits: Settings, manifest: dict[str, Entry], sums: Checksums) -> Images:
    wanted = digits["train"] + digits["test"]
    if digits["edition"] == "demo":
        return Images([], features=64)
    if digits["edition"] == "usps":
        if wanted > _USPS_PER_DIGIT:
            raise InputError(
                f"USPS has {_USPS_PER_DIGIT} images of each digit, and digits.train + digits.test "
                f"asks for {wanted}. Lower those settings."
            )
        checksums = _downloads([USPS], manifest, sums)
        return Images([f"{DOWNLOADS}/{USPS}"], features=256, checksums=checksums)

    from sparsenmf.data.images import list_images

    classes = list_images(Path(digits["path"]).expanduser())
    for label, paths in classes.items():
        if len(paths) < wanted:
            raise InputError(
                f"{paths[0].parent} holds {len(paths)} images of class {label!r}, and digits.train "
                f"+ digits.test asks for {wanted}. Lower those settings or add images."
            )
    content = [[label, sums.of(paths)] for label, paths in classes.items()]
    files = [path for paths in classes.values() for path in paths]
    return Images([], len(classes), checksums={"images": digest_of(content)}, own_files=files)


def demo_count(piano: Settings) -> int:
    return piano["pieces"] if isinstance(piano["pieces"], int) else _DEMO_PIECES


def find_recordings(
    piano: Settings, run: str, manifest: dict[str, Entry], sums: Checksums
) -> Recordings:
    """The recordings that the settings pick. ``run`` is the folder for those that rules make."""
    match piano["edition"]:
        case "compact":
            return _compact(piano, manifest, sums)
        case "demo":
            names = [f"demo_{number + 1:02d}" for number in range(demo_count(piano))]
            return _made(piano, f"{run}/data", names, "flac")
        case "official":
            return _official(piano, run, sums)
        case _:
            return _own(piano, sums)


def _compact(piano: Settings, manifest: dict[str, Entry], sums: Checksums) -> Recordings:
    stems = {found[2]: found[1] for file in manifest if (found := _COMPACT_PIECE.fullmatch(file))}
    pairs = {
        piece: (f"{stems[piece]}.flac", f"{stems[piece]}.tsv")
        for piece in select_pieces(piano["pieces"], stems)
    }
    scale = (f"{_SCALE}.wav", f"{_SCALE}.txt")

    def kept(files: tuple[str, str]) -> Recording:
        return Recording(*(f"{DOWNLOADS}/{file}" for file in files))

    files = [file for pair in (*pairs.values(), scale) for file in pair]
    pieces = {piece: kept(pair) for piece, pair in pairs.items()}
    return Recordings(pieces, {"scale": kept(scale)}, 398, _downloads(files, manifest, sums))


def _made(piano: Settings, folder: str, names: Iterable[str], suffix: str) -> Recordings:
    def made(name: str) -> Recording:
        return Recording(f"{folder}/{name}.{suffix}", f"{folder}/{name}.tsv")

    pieces = {piece: made(piece) for piece in select_pieces(piano["pieces"], names)}
    return Recordings(pieces, {"scale": made("scale")})


def _official(piano: Settings, run: str, sums: Checksums) -> Recordings:
    from sparsenmf.data import official

    if not piano["path"]:
        recordings = _made(piano, f"{run}/data", official.PIECES, "wav")
        recordings.checksums = {"ENSTDkCl.zip": f"md5:{official.MD5}"}
        return recordings
    source = Path(piano["path"]).expanduser()
    recordings = _made(piano, f"{run}/data", map(file_name, official.list_pieces(source)), "wav")
    files = sorted(path for path in source.rglob("MAPS_*") if path.is_file())
    content = sums.of(files if source.is_dir() else [source])
    recordings.checksums = {"archive": digest_of(content) if source.is_dir() else content[0]}
    return recordings


def _own(piano: Settings, sums: Checksums) -> Recordings:
    from sparsenmf.data.recordings import pair_recordings

    def paired(folder: str | None) -> dict[str, Recording]:
        pairs = pair_recordings(Path(folder).expanduser()) if folder else {}
        return {file_name(name): Recording(*map(str, pair)) for name, pair in pairs.items()}

    found, isolated = paired(piano["path"]), paired(piano["isolated"])
    pieces = {piece: found[piece] for piece in select_pieces(piano["pieces"], found)}
    checksums = {}
    for folder, group in (("recordings", pieces), ("isolated", isolated)):
        files = [file for recording in group.values() for file in recording]
        for file, checksum in zip(files, sums.of(files), strict=True):
            checksums[f"{folder}/{Path(file).name}"] = checksum
    return Recordings(pieces, isolated, checksums=checksums)
