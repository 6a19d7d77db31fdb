"""``sparsenmf factorize``: its options, and the order of its work."""

import argparse
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from sparsenmf.cli.common import add_output_options, guard_outputs, progress, whole_number

DESCRIPTION = """\
Approximate a non-negative matrix by dictionary @ activations. By default its rows
are features and its columns are samples; an .h5ad file has them the other way round.

Writes factors.npz, dictionary.tsv, activations.tsv, costs.tsv and factors.png to DIR;
--rank auto adds rank.tsv and rank.png. The limit is 500 million cells, 250 million
non-zeros in a sparse file, or 1 GB of text."""

EXAMPLES = """\
examples:
  sparsenmf factorize counts.csv --rank 8 --out factors
  sparsenmf factorize survey.tsv --samples rows --rank auto --out factors
  sparsenmf factorize spectra.npy --rank 40 --solver hit --option iterations=50 --out factors
  sparsenmf factorize faces.mat --variable X --image 32x24 --rank 25 --out factors"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "factorize", help="factorize a matrix in a file", description=DESCRIPTION, epilog=EXAMPLES
    )
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help=".csv, .tsv, .txt, .gct or .mtx, each also as .gz; .xlsx, .npy, .npz, .mat or .h5ad",
    )
    parser.add_argument(
        "--rank",
        required=True,
        type=_rank,
        metavar="K",
        help="number of atoms, or 'auto' to choose it by cross-validation",
    )
    add_output_options(parser)

    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--samples",
        choices=("columns", "rows"),
        help="which way the samples lie (default: columns; rows in .h5ad)",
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
    add("--image", type=_image_shape, metavar="HxW", help="each sample is an image of this size")

    add = parser.add_argument_group("solving").add_argument
    add("--solver", metavar="NAME", help="see 'sparsenmf solvers' (default: scwa, to convergence)")
    add(
        "--option",
        action="append",
        default=[],
        type=_option,
        metavar="NAME=VALUE",
        help="an option of the solver; may be repeated",
    )
    add("--start", choices=("random", "nndsvd"), default="random", help="(default: random)")
    add("--seed", type=whole_number(0), default=0, metavar="N", help="(default: 0)")
    add(
        "--tolerance",
        type=float,
        metavar="SHARE",
        help="stop once an iteration changes the cost by less than this share",
    )


def _rank(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else whole_number(1)(text)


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
    from sparsenmf.cli import factor_files
    from sparsenmf.core.defaults import choose_solver
    from sparsenmf.core.factorization import factorize
    from sparsenmf.core.rank import select_rank
    from sparsenmf.data.matrices import read_matrix
    from sparsenmf.data.orientation import orient
    from sparsenmf.files import atomic_set

    path, out, rank, seed = arguments.file, arguments.out, arguments.rank, arguments.seed
    plan = choose_solver(arguments.solver, dict(arguments.option), arguments.tolerance)
    outputs = factor_files.FACTOR_FILES + (factor_files.RANK_FILES if rank == "auto" else ())
    guard_outputs([out / name for name in outputs], force=arguments.force, inputs=[path])
    matrix = read_matrix(
        path,
        variable=arguments.variable,
        header=arguments.header,
        row_names=arguments.row_names,
        label_columns=arguments.label_columns,
    )
    for part in matrix.left_out:
        warnings.warn(f"{path}: left out {part}.", stacklevel=1)
    data = orient(matrix, arguments.samples, arguments.image)
    print(f"Read {path}: {data.description}\n{data.name_ranges}", flush=True)

    selection = None
    if rank == "auto":
        with progress("choosing the rank", unit="rank") as bar:
            selection = select_rank(data.values, seed=seed, callback=lambda *_: bar.update())
        rank = selection.rank
    with progress(plan.solver.name, plan.iterations) as bar:
        result = factorize(
            data.values,
            rank,
            plan.solver.name,
            seed,
            start=arguments.start,
            tolerance=plan.tolerance,
            callback=lambda *_: bar.update(),
            **plan.options,
        )
    plan.warn_if_unconverged(result.costs.tolist(), UserWarning)
    with atomic_set(out, factor_files.stale_files(out, path)) as scratch:
        factor_files.write_factors(scratch, result, data, path.name)
        if selection:
            factor_files.write_rank(scratch, selection)
    if selection:
        print(f"Chose rank {rank}, of 1 to {selection.ranks[-1]}, by the error on held-out cells.")
    print(factor_files.summary(result, data.values))
    print(f"Wrote {', '.join(outputs)} to {out}")
