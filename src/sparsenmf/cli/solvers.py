"""``sparsenmf solvers``: list each solver with its cost, options and paper."""

import argparse
import shutil
import textwrap
from typing import Any

EXAMPLES = """\
examples:
  sparsenmf solvers
  sparsenmf solvers hit opl"""

_SPARSE = {
    "native": "sparse data as it is",
    "blocks": "sparse data a dense block at a time",
    "dense": "sparse data as a dense copy",
}


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "solvers",
        help="list the solvers with their costs, options and papers",
        description="List the solvers. Each option is shown with its default.",
        epilog=EXAMPLES,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="show only these solvers")


def run(arguments: argparse.Namespace) -> None:
    from sparsenmf.solvers import find_solver, solver_names

    print("\n\n".join(_describe(find_solver(name)) for name in arguments.names or solver_names()))


def _describe(solver: Any) -> str:
    facts = {
        "cost": solver.cost,
        "options": " ".join(f"{name}={value}" for name, value in solver.options.items()),
        "paper": solver.paper,
        "data": "piano spectrograms only; atoms are piano keys" if solver.labelled else "",
        "takes": _SPARSE[solver.sparse_under({})]
        + ", weights and missing values" * solver.weighted,
        "devices": "cpu, cuda" if solver.runs_on("cuda") else "cpu",
    }
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    lines = [textwrap.fill(f"{solver.name}: {solver.summary}", width, subsequent_indent="  ")]
    lines += [
        textwrap.fill(text, width, initial_indent=f"  {label:<9}", subsequent_indent=" " * 11)
        for label, text in facts.items()
        if text
    ]
    return "\n".join(lines)
