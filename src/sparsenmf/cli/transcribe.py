"""``sparsenmf transcribe``: its options, its checks, and the order of its work."""

import argparse
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from sparsenmf.cli.common import (
    add_device_option,
    add_output_options,
    guard_outputs,
    progress,
    whole_number,
)
from sparsenmf.errors import InputError
from sparsenmf.piano.limits import (
    CONFIDENCE,
    CONFIDENCES,
    MAX_HOURS,
    TEMPOS,
    TUNINGS,
    check_recordings,
)

DESCRIPTION = f"""\
Transcribe solo piano. The atoms are learnt from the recordings themselves, so several
recordings of one piano in one call give better results than each alone.

Writes NAME.mid, NAME.tsv (a note list) and NAME.png (a piano roll) to DIR for each
recording. The limit is {MAX_HOURS} hours of audio in one call."""

EXAMPLES = """\
examples:
  sparsenmf transcribe recital.flac --out notes
  sparsenmf transcribe album/*.mp3 --out notes --save-dictionary piano.npz
  sparsenmf transcribe encore.wav --out notes --dictionary piano.npz
  sparsenmf transcribe fortepiano.ogg --out notes --tuning 415"""

_SUFFIXES = (".mid", ".tsv", ".png")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "transcribe",
        help="turn piano recordings into MIDI, note lists and piano rolls",
        description=DESCRIPTION,
        epilog=EXAMPLES,
    )
    parser.add_argument(
        "audio", nargs="+", type=Path, metavar="AUDIO", help="audio files, or videos with sound"
    )
    add_output_options(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--save-dictionary", type=Path, metavar="FILE", help="keep the learnt atoms (.npz)")
    add("--dictionary", type=Path, metavar="FILE", help="use kept atoms, and learn none")
    add = parser.add_argument
    add(
        "--confidence",
        type=_within(CONFIDENCES),
        default=CONFIDENCE,
        metavar="P",
        help=f"lower finds more notes, and more false ones (default: {CONFIDENCE})",
    )
    add(
        "--tuning",
        type=_within(TUNINGS, " Hz"),
        metavar="HZ",
        help="A4 (default: estimated, 428 to 452)",
    )
    add(
        "--tempo",
        type=_within(TEMPOS, " beats a minute"),
        metavar="BPM",
        help="for the MIDI file's bars; times in seconds stay (default: found)",
    )
    add("--seed", type=whole_number(0), default=0, metavar="N", help="(default: 0)")
    add_device_option(add)


def _within(limits: tuple[float, float], unit: str = "") -> Callable[[str], float]:
    def number(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not limits[0] <= value <= limits[1]:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not from {limits[0]} to {limits[1]}{unit}"
            )
        return value

    return number


def run(arguments: argparse.Namespace) -> None:
    paths = list(dict.fromkeys(arguments.audio))
    outputs = [
        [arguments.out / f"{name}{suffix}" for suffix in _SUFFIXES] for name in _names(paths)
    ]
    _guard(arguments, [file for files in outputs for file in files])
    durations = check_recordings(paths)

    from sparsenmf.cli.roll_picture import draw_roll
    from sparsenmf.data.notes import write_midi, write_notes
    from sparsenmf.files import atomic_set
    from sparsenmf.piano import transcription
    from sparsenmf.piano.tempo import with_beat

    learner = transcription.learner_on(arguments.device)
    atoms = transcription.load_atoms(arguments.dictionary) if arguments.dictionary else None
    recordings = []
    with progress("listening", len(paths), "file") as bar:
        for path in paths:
            recordings.append(transcription.listen(path, arguments.tuning))
            bar.update()
    for path, recording in zip(paths, recordings, strict=True):
        for doubt in recording.doubts:
            warnings.warn(f"{path}: {doubt}", stacklevel=1)
    if atoms is None:
        with _share_bar("learning") as report:
            atoms = transcription.learn_atoms(recordings, arguments.seed, report, learner)
    if arguments.save_dictionary:
        count_saved = transcription.save_atoms(atoms, arguments.save_dictionary)
        print(f"Saved {count_saved} atoms to {arguments.save_dictionary}")

    for path, seconds, recording, files in zip(paths, durations, recordings, outputs, strict=True):
        with _share_bar(path.name) as report:
            notes = transcription.transcribe(
                recording, atoms, arguments.confidence, report, learner
            )
        notes = with_beat(notes, arguments.tempo)
        found = (
            f"{len(notes):,} note{'s' * (len(notes) != 1)}, A = {recording.tuning:g} Hz, "
            f"tempo {notes.tempo:.4g}"
        )
        summary = "no tones, so no notes" if recording.is_silent else found
        with atomic_set(arguments.out) as scratch:
            write_midi(notes, scratch / files[0].name)
            write_notes(notes, scratch / files[1].name)
            draw_roll(notes, seconds, f"{path.name}: {summary}", scratch / files[2].name)
        print(f"{path}: {summary} -> {', '.join([str(files[0]), *_SUFFIXES[1:]])}", flush=True)


def _names(paths: list[Path]) -> list[str]:
    """Each stem; where stems clash, with the folder, the suffix or a number to tell them apart."""
    # Without regard to case, as on most laptops' disks.
    stems = Counter(path.stem.casefold() for path in paths)
    taken = set(stems)
    names = []
    for path in paths:
        name = path.stem
        if stems[name.casefold()] > 1:
            twins = [other for other in paths if other.stem.casefold() == name.casefold()]
            if sum(other.parent == path.parent for other in twins) == 1:
                base = f"{path.resolve().parent.name}-{name}"
            else:
                base = f"{name}-{path.suffix[1:]}"
            numbered = (base if number == 1 else f"{base}-{number}" for number in count(1))
            name = next(option for option in numbered if option.casefold() not in taken)
            taken.add(name.casefold())
        names.append(name)
    return names


def _guard(arguments: argparse.Namespace, outputs: list[Path]) -> None:
    if saved := arguments.save_dictionary:
        if any(file.resolve().is_relative_to(saved.resolve()) for file in outputs):
            raise InputError(f"{saved} is needed for the results. Save the dictionary elsewhere.")
        outputs = [*outputs, saved]
    inputs = [*arguments.audio, *filter(None, [arguments.dictionary])]
    guard_outputs(outputs, force=arguments.force, inputs=inputs)


@contextmanager
def _share_bar(description: str) -> Iterator[Callable[[float], object]]:
    with progress(description, 100, "%") as bar:
        yield lambda share: bar.update(round(100 * share) - bar.n)
