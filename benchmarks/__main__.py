"""Measure speed and memory on the real data, and rewrite the tables in docs/speed.md."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import peers, publish, suite
from benchmarks.inputs import ROOT, real_inputs
from sparsenmf import InputError
from sparsenmf.cli.common import whole_number

RESULTS = ROOT / "benchmarks" / "results"


def main() -> str | None:
    """Returns the message to fail with, if any."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--mirror", metavar="DIR_OR_URL", help="take the data from a mirror")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=suite.NAMES,
        metavar="GROUP",
        help=f"print these rows and store nothing: {', '.join(suite.NAMES)}",
    )
    parser.add_argument("--save", action="store_true", help="with --only, replace the stored rows")
    parser.add_argument("--repeats", type=whole_number(1), default=3, help="default: 3")
    arguments = parser.parse_args()

    if missing := [name for name in peers.OPTIONAL if not peers.is_installed(name)]:
        print(f"Leaving out {', '.join(missing)}. To add them: pip install -e '.[peers]'")
    with TemporaryDirectory() as scratch:
        try:
            inputs = real_inputs(arguments.mirror, Path(scratch), arguments.repeats)
        except InputError as error:
            return str(error).replace("--config mirror=", "--mirror ")
        rows, curves = suite.measure(inputs, arguments.only or suite.NAMES)
    if arguments.save or not arguments.only:
        table = suite.with_stored(rows, RESULTS / "speed.tsv")
        facts = publish.machine(arguments.repeats)
        if arguments.only:  # the other rows may name peers that are not installed now
            facts = pd.concat([facts, pd.read_table(RESULTS / "machine.tsv")])
            facts = facts.drop_duplicates("fact")
        publish.publish(table, curves, facts, RESULTS, ROOT / "docs" / "speed.md")
    unequal = rows[rows.cost_gap > publish.SAME_COST]
    gaps = [f"{row.work}: the costs are {row.cost_gap:.1%} apart." for row in unequal.itertuples()]
    return "\n".join(gaps) or None


if __name__ == "__main__":
    sys.exit(main())
