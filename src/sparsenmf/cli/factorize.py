"""``sparsenmf factorize``: its options, and the order of its work."""

import argparse
import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparsenmf.cli.common import (
    add_device_option,
    add_output_options,
    guard_outputs,
    noting_warnings,
    progress,
    whole_number,
)
from sparsenmf.errors import InputError

if TYPE_CHECKING:
    from sparsenmf.cli.findings import Findings
    from sparsenmf.core.plan import Plan
    from sparsenmf.core.request import Request
    from sparsenmf.core.result import Factorization

DESCRIPTION = """\
Approximate a non-negative matrix by dictionary @ activations. By default its rows
are features and its columns are samples; an .h5ad file has them the other way round.

Writes report.html to DIR, with factors.npz and tables of the atoms, their top features,
and the samples' activations, usages and clusters. Choosing the rank adds its curve, and
--restarts adds stability and consensus. A file in memory may hold 500 million cells,
250 million non-zeros, or 1 GB of text. A larger matrix in .npy, .h5ad, .h5 or Zarr is
streamed, and if that is cut short, the same command goes on from its last pass."""

EXAMPLES = """\
examples:
  sparsenmf factorize counts.csv --rank 8 --out factors
  sparsenmf factorize survey.tsv --samples rows --rank auto --out factors
  sparsenmf factorize spectra.npy --rank 40 --solver hit --option iterations=50 --out factors
  sparsenmf factorize faces.mat --variable X --image 32x24 --rank 25 --out factors
  sparsenmf factorize cells.h5ad --rank 10 --preprocess cells --restarts 5 --out factors
  sparsenmf factorize scene.hdr --rank 3 --solver min_volume --out factors
  sparsenmf factorize mutations.tsv --dictionary known.tsv --rank 6 --beta 1 --out factors
  sparsenmf factorize new.csv --dictionary factors/factors.npz --out applied"""

# Solver options that have flags of their own.
_PENALTIES = {
    "dictionary_l1": "L1 penalty on the atoms, which makes them sparse",
    "dictionary_l2": "L2 penalty on the atoms",
    "activation_l1": "L1 penalty on the activations, which makes them sparse",
    "activation_l2": "L2 penalty on the activations",
}


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "factorize", help="factorize a matrix in a file", description=DESCRIPTION, epilog=EXAMPLES
    )
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help=".csv, .tsv, .txt, .gct or .mtx, each also as .gz; .xlsx, .npy, .npz, .mat, .h5ad, "
        ".h5, .zarr, .rds, .RData or ENVI's .hdr; Cell Ranger's folder, or one of images",
    )
    parser.set_defaults(usage_error=parser.error)
    parser.add_argument(
        "--rank",
        type=_rank,
        metavar="K",
        help="number of atoms; or 'auto', or a range such as 2-12, to choose it by held-out error",
    )
    parser.add_argument(
        "--dictionary",
        type=Path,
        metavar="FILE",
        help="apply these atoms: an earlier factors.npz, or a table with an atom in each column. "
        "With a larger --rank they stay fixed, and the rest are learnt",
    )
    add_output_options(parser)
    parser.add_argument(
        "--top",
        type=whole_number(1),
        default=20,
        metavar="N",
        help="how many features of each atom top_features.tsv lists (default: 20)",
    )

    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--samples",
        choices=("columns", "rows", "pixels"),
        help="which way the samples lie; pixels is for a cube of height x width x bands "
        "(default: columns; rows in .h5ad)",
    )
    add(
        "--variable",
        metavar="NAME",
        help="the array, layer or sheet to read, where there are several",
    )
    detected = argparse.BooleanOptionalAction
    add("--header", action=detected, help="whether the first row holds names (default: detect)")
    add("--row-names", action=detected, help="the same for the first column")
    add(
        "--label-columns",
        action="extend",
        type=_columns,
        metavar="A,B",
        help="the headings or numbers of all columns that are labels, or 'none' (default: detect)",
    )
    add(
        "--feature-type",
        metavar="NAME",
        help="the features of a 10x or AnnData file to fit, or 'all' (default: Gene Expression)",
    )
    add(
        "--feature-names",
        metavar="SOURCE",
        help="a text file with one name a line, a column of an .h5ad file's var, or a vector in "
        "the R file",
    )
    add("--image", type=_image_shape, metavar="HxW", help="each sample is an image of this size")
    add("--scene", type=_image_shape, metavar="HxW", help="the samples are one picture's pixels")
    add(
        "--missing",
        choices=("error", "ignore"),
        default="error",
        help="what to do with cells that are empty, NA or NaN (default: error)",
    )
    add("--clip", action="store_true", help="read negative cells as 0, if they are only noise")
    add(
        "--weights",
        type=Path,
        metavar="FILE",
        help="what each cell counts for: a matrix laid out like the data, or one row or column; "
        "names are matched",
    )

    add = parser.add_argument_group("solving").add_argument
    add(
        "--preprocess",
        choices=("tfidf", "log", "cells"),
        help="tfidf for words, log for log(1 + x), or cells for single cells' raw counts: "
        "overdispersed genes at unit variance (default: none)",
    )
    add("--solver", metavar="NAME", help="see 'sparsenmf solvers' (default: hals)")
    add("--beta", type=float, help="the cost, from 0 to 2: 0 Itakura-Saito, 1 KL, 2 least squares")
    for name, meaning in _PENALTIES.items():
        add(f"--{name.replace('_', '-')}", type=float, metavar="SIZE", help=meaning)
    add("--iterations", type=whole_number(1), metavar="N", help="the most iterations to run")
    add(
        "--restarts",
        type=whole_number(1),
        metavar="N",
        help="fit N times, keep the best, and report stability and consensus",
    )
    add(
        "--option",
        action="append",
        default=[],
        type=_option,
        metavar="NAME=VALUE",
        help="an option of the solver; may be repeated",
    )
    starts = ("random", "nndsvd", "nndsvda", "nndsvdar", "spa")
    add("--start", choices=starts, help="(default: random)")
    add("--seed", type=whole_number(0), metavar="N", help="(default: 0)")
    add(
        "--tolerance",
        type=float,
        metavar="SHARE",
        help="stop once an iteration changes the cost by less than this share",
    )
    add(
        "--search",
        action=argparse.BooleanOptionalAction,
        help="whether to look for a lower minimum once the fit has converged (default: yes)",
    )
    add_device_option(add)

    add = parser.add_argument_group("large files").add_argument
    add(
        "--sample-mb",
        type=_megabytes,
        metavar="MB",
        help="stream any file that is larger, and hold at most this much of it (default: stream "
        "only what would not fit, and hold 128)",
    )
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="stream on this Dask cluster, whose workers must see the file at the same path",
    )


def _megabytes(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of megabytes, such as 500")


def _rank(text: str) -> int | range | str:
    if text.lower() == "auto":
        return "auto"
    if "-" not in text[1:]:
        return whole_number(1)(text)
    first, last = map(whole_number(1), text.split("-", 1))
    if first >= last:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rising range, such as 2-12")
    return range(first, last + 1)


def _columns(text: str) -> list[str]:
    return [] if text.lower() == "none" else [name.strip() for name in text.split(",")]


def _image_shape(text: str) -> tuple[int, ...]:
    sides = text.lower().split("x")
    if len(sides) != 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not a height and a width, such as 28x28")
    return tuple(map(whole_number(1), sides))


def _option(text: str) -> tuple[str, object]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as iterations=50")
    for number in (int, float):
        with suppress(ValueError):
            return name, number(value)
    return name, {"true": True, "false": False}.get(value.lower(), value)


def run(arguments: argparse.Namespace) -> None:
    if not (arguments.rank or arguments.dictionary):
        arguments.usage_error("one of the arguments --rank --dictionary is required")

    from sparsenmf.cli import companions, factor_files
    from sparsenmf.cli.streaming import CHECKPOINTS, streaming_on
    from sparsenmf.core.checkpoint import forget
    from sparsenmf.core.devices import check_device
    from sparsenmf.core.plan import plan_for, refuse_piano_solver
    from sparsenmf.files import atomic_set

    out, rank = arguments.out, arguments.rank
    saved = arguments.dictionary and companions.read_dictionary(arguments.dictionary)
    if saved and isinstance(rank, int) and rank < (given := saved.dictionary.shape[1]):
        raise InputError(
            f"{arguments.dictionary} holds {given} atoms, and --rank counts those too. Give "
            f"--rank {given + rank} to learn {rank} more, or leave it out to learn none."
        )
    request = replace(_request(arguments, saved), checkpoints=out / CHECKPOINTS)
    plan = plan_for(request)
    refuse_piano_solver(plan.solver)
    check_device(arguments.device, plan.solver)
    outputs = factor_files.file_names(isinstance(rank, str | range), request.restarts > 1)
    sources = arguments.file, arguments.dictionary, arguments.weights, arguments.feature_names
    inputs = [Path(each) for each in sources if each]
    inputs += [each / outputs[0] for each in inputs if each.is_dir()]
    guard_outputs([out / name for name in outputs], force=arguments.force, inputs=inputs)
    stale = factor_files.stale_files(out, outputs, inputs)
    with noting_warnings() as warned, streaming_on(arguments.scheduler):
        findings = _find(arguments, request, plan, warned)
    with atomic_set(out, stale) as scratch:
        factor_files.write_all(scratch, findings, arguments.top)
        written = [name for name in outputs if (scratch / name).exists()]
    forget(out / CHECKPOINTS)
    print(*findings.sentences, sep="\n")
    print(f"Wrote {', '.join(written)} to {out}")


def _find(
    arguments: argparse.Namespace, request: "Request", plan: "Plan", warned: list[str]
) -> "Findings":
    from sparsenmf.backends.cuda.arrays import to_host
    from sparsenmf.cli import companions
    from sparsenmf.cli.findings import Findings
    from sparsenmf.cli.reading import read
    from sparsenmf.core.fitting import fit
    from sparsenmf.core.preparing import prepared
    from sparsenmf.core.rank import choose_rank
    from sparsenmf.core.streamed_problem import refuse_unstreamed

    rank, saved, selection = arguments.rank, request.dictionary, None
    data, problem = read(arguments)
    if saved:
        companions.check_dictionary(saved, arguments.dictionary, data)
        rank = rank or saved.dictionary.shape[1]
    else:
        refuse_unstreamed(problem, plan.solver)
    problem = prepared(problem, request)
    if not isinstance(rank, int):
        problem.check_solver(plan.solver, plan.options)  # before a long search for the rank
        with progress("choosing the rank", unit="rank") as bar:
            ranks = None if rank == "auto" else rank
            selection = choose_rank(problem, request, ranks, lambda *_: bar.update())
        rank = selection.rank
        if saved and rank == saved.dictionary.shape[1]:  # nothing is left to learn
            request = replace(request, restarts=1)
    with progress(plan.solver.name, plan.steps(request.restarts)) as bar:
        result = fit(problem, rank, replace(request, progress=bar.update), plan)
    share = problem.residual_share(result.dictionary, result.activations)
    result = replace(result, activations=to_host(result.activations))
    unknown = math.prod(problem.data.shape) - problem.known_cells()
    if saved:
        result = companions.in_dictionary_order(result, saved)
    return Findings(arguments.file.absolute().name, data, result, share, unknown, selection, warned)


def _request(arguments: argparse.Namespace, saved: "Factorization | None") -> "Request":
    from sparsenmf.core.request import Request

    def given(*names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    options, flagged = dict(arguments.option), given("beta", *_PENALTIES)
    if twice := options.keys() & flagged.keys():
        raise InputError(f"{min(twice)} is set twice. Leave out --option {min(twice)}.")
    return Request(
        options=options | flagged,
        most_iterations=arguments.iterations,
        dictionary=saved,
        **given("solver", "tolerance", "search", "start", "seed", "restarts", "preprocess"),
    )
