"""Pair the recordings in a user's folder with their label files."""

from collections.abc import Iterable
from pathlib import Path

from sparsenmf.data.folders import list_folder, name_some
from sparsenmf.errors import InputError

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aac"),
    *(".aif", ".aiff", ".rf64", ".w64", ".caf"),
)
MIDI_SUFFIXES = (".mid", ".midi", ".rmi")
_LABEL_SUFFIXES = (".tsv", ".txt", ".csv", *MIDI_SUFFIXES)  # in order of preference
_DOCUMENTS = ("readme", "license", "licence", "copying")


def pair_recordings(folder: str | Path) -> dict[str, tuple[Path, Path]]:
    """Each recording's audio and label file, by name without suffix and in order of name.

    Letter case does not matter. Where a recording has both, a note list wins over MIDI.
    """
    files = [path for path in list_folder(folder) if not path.is_dir()]
    audio = _by_stem(files, AUDIO_SUFFIXES)
    labels = _by_stem(files, _LABEL_SUFFIXES)
    if not audio:
        raise InputError(
            f"{folder} holds no recordings ({', '.join(AUDIO_SUFFIXES)}). Name the folder that "
            "holds the files themselves."
        )
    problems = []
    if twins := [path for paths in audio.values() if len(paths) > 1 for path in paths]:
        problems.append(f"recordings share a name: {name_some(twins)}")
    if bare := [paths[0] for stem, paths in audio.items() if stem not in labels]:
        problems.append(f"no label file for {name_some(bare)}")
    strays = [paths[0] for stem, paths in labels.items() if stem not in (*audio, *_DOCUMENTS)]
    if strays:
        problems.append(f"no recording for {name_some(strays)}")
    if problems:
        raise InputError(
            f"In {folder}, {'; '.join(problems)}. Each recording needs a name of its own, and a "
            f"label file of that name ({', '.join(_LABEL_SUFFIXES)})."
        )
    pairs = {paths[0].stem: (paths[0], labels[key][0]) for key, paths in audio.items()}
    used = [path for pair in pairs.values() for path in pair]
    if empty := [path for path in used if not path.exists() or not path.stat().st_size]:
        raise InputError(
            f"In {folder}, these files are empty or link to nothing: {name_some(empty)}. Copy them "
            "again, or take their recordings out of the folder."
        )
    return dict(sorted(pairs.items()))


def _by_stem(files: Iterable[Path], suffixes: tuple[str, ...]) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    wanted = [path for path in files if path.suffix.lower() in suffixes]
    for path in sorted(wanted, key=lambda path: suffixes.index(path.suffix.lower())):
        groups.setdefault(path.stem.casefold(), []).append(path)
    return groups
