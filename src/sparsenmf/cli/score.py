"""``sparsenmf score``: compare a transcription with the notes that were played."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparsenmf.data.notes import Notes

EXAMPLES = """\
examples:
  sparsenmf score played.mid notes/recital.mid
  sparsenmf score labels.txt notes/recital.tsv
  sparsenmf score played.mid keys.mid --ignore-pedal

A note list has a header and the columns OnsetTime, OffsetTime (seconds) and MidiPitch.
The CSV of basic-pitch and mir_eval's lists (onset, offset, Hz) are read too."""

MEANINGS = """\
precision  the share of the estimate that is right, in percent
recall     the share of the reference that was found, in percent
F          their harmonic mean: high only when both are
frame      which pitches sound, checked every 23 ms
note       a note is right if it has the pitch of a reference note and starts within 50 ms of it
note+end   it must also end within 50 ms, or within 20% of the reference note's length
+velocity  its velocity must also lie within 10% of the reference's range, on the straight line
           that best maps one file's velocities to the other's; shown if the reference's differ"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "score",
        help="compare a transcription with the notes that were played",
        description="Give precision, recall and F by frame and by note, through mir_eval.",
        epilog=EXAMPLES,
    )
    parser.add_argument(
        "reference", type=Path, metavar="REFERENCE", help="what was played: MIDI or a note list"
    )
    parser.add_argument(
        "estimate", type=Path, metavar="ESTIMATE", help="the transcription: MIDI or a note list"
    )
    parser.add_argument(
        "--ignore-pedal",
        action="store_true",
        help="end MIDI notes when the key rises; by default the sustain pedal holds them",
    )


def run(arguments: argparse.Namespace) -> None:
    from sparsenmf.data.notes import read_notes

    pedal = not arguments.ignore_pedal
    reference = read_notes(arguments.reference, pedal=pedal)
    estimate = read_notes(arguments.estimate, pedal=pedal)

    from sparsenmf.piano.comparison import all_counts

    scores = all_counts(reference, estimate)
    print(f"reference  {arguments.reference}: {_extent(reference)}")
    print(f"estimate   {arguments.estimate}: {_extent(estimate)}\n")
    width = max(map(len, scores)) + 1
    print(f"{'':{width}}{'precision':>11}{'recall':>11}{'F':>11}")
    for name, counts in scores.items():
        print(f"{name:{width}}" + "".join(f"{value:11.1f}" for value in counts.percentages()))
    rule = (
        "a MIDI note lasts until the sustain pedal lets it go, as in the MAPS labels"
        if pedal
        else "the sustain pedal is ignored, so a MIDI note ends when its key rises"
    )
    print(f"\n{MEANINGS}\npedal      {rule};\n{'':11}a note list is taken as written")


def _extent(notes: "Notes") -> str:
    if not len(notes):
        return "no notes, so every score is 0"
    return f"{len(notes):,} note{'s' * (len(notes) > 1)}, ending at {notes.offsets.max():.1f} s"
