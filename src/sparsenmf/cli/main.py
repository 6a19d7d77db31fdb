"""Parse the command line, run a subcommand, and turn failures into messages and exit codes."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version

from sparsenmf.cli import factorize, score, solvers, transcribe
from sparsenmf.errors import InputError

COMMANDS = {"transcribe": transcribe, "score": score, "factorize": factorize, "solvers": solvers}

# A shell reports death by a signal as 128 plus its number. argparse itself exits with 2.
FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141

EXAMPLES = """\
examples:
  sparsenmf transcribe recital.flac --out notes
  sparsenmf score played.mid notes/recital.mid
  sparsenmf factorize counts.csv --rank 8 --out factors
  sparsenmf solvers

'sparsenmf COMMAND --help' explains one command."""


def build_parser() -> argparse.ArgumentParser:
    # No abbreviated flags: each one that a script used would break when a new flag arrived.
    make_parser = partial(
        argparse.ArgumentParser,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser = make_parser(
        prog="sparsenmf",
        description="Sparse non-negative matrix factorization of recordings and matrices.",
        epilog=EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"sparsenmf {version('sparsenmf')}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", parser_class=make_parser)  # type: ignore[call-overload]
    for command in COMMANDS.values():
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may fit no encoding
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again on exit, which would fail the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except InputError as error:
        return _fail(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"error: {place}{error.strerror or error}")
    except MemoryError:
        return _fail("error: out of memory. Try a smaller input or fewer atoms.")
    return 0


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"sparsenmf: warning: {message}", file=sys.stderr)


def _fail(message: str, status: int = FAILED) -> int:
    print(f"sparsenmf: {message}", file=sys.stderr)
    return status
