"""``sparsenmf factorize``: its options, and the order of its work."""

import argparse
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparsenmf.cli.common import (
    add_device_option,
    add_output_options,
    guard_outputs,
    progress,
    whole_number,
)
from sparsenmf.errors import InputError

if TYPE_CHECKING:
    from sparsenmf.core.request import Request
    from sparsenmf.core.result import Factorization
    from sparsenmf.data.orientation import Samples

DESCRIPTION = """\
Approximate a non-negative matrix by dictionary @ activations. By default its rows
are features and its columns are samples; an .h5ad file has them the other way round.

Writes factors.npz, dictionary.tsv, activations.tsv, costs.tsv and factors.png to DIR;
--rank auto adds rank.tsv and rank.png, and --restarts adds stability.tsv. The limit is
500 million cells, 250 million non-zeros in a sparse file, or 1 GB of text."""

EXAMPLES = """\
examples:
  sparsenmf factorize counts.csv --rank 8 --out factors
  sparsenmf factorize survey.tsv --samples rows --rank auto --out factors
  sparsenmf factorize spectra.npy --rank 40 --solver hit --option iterations=50 --out factors
  sparsenmf factorize faces.mat --variable X --image 32x24 --rank 25 --out factors
  sparsenmf factorize cells.h5ad --rank 10 --beta 1 --restarts 5 --out factors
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
        ".h5, .rds, .RData or ENVI's .hdr; Cell Ranger's folder, or one of images",
    )
    atoms = parser.add_mutually_exclusive_group(required=True)
    atoms.add_argument(
        "--rank",
        type=_rank,
        metavar="K",
        help="number of atoms, or 'auto' to choose it by cross-validation",
    )
    atoms.add_argument(
        "--dictionary",
        type=Path,
        metavar="FILE",
        help="apply these atoms: an earlier factors.npz, or a table with an atom in each column",
    )
    add_output_options(parser)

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
    add(
        "--weights",
        type=Path,
        metavar="FILE",
        help="what each cell counts for: a matrix laid out like the data, or one row or column; "
        "names are matched",
    )

    add = parser.add_argument_group("solving").add_argument
    add("--solver", metavar="NAME", help="see 'sparsenmf solvers' (default: hals)")
    add("--beta", type=float, help="the cost, from 0 to 2: 0 Itakura-Saito, 1 KL, 2 least squares")
    for name, meaning in _PENALTIES.items():
        add(f"--{name.replace('_', '-')}", type=float, metavar="SIZE", help=meaning)
    add("--iterations", type=whole_number(1), metavar="N", help="the most iterations to run")
    add(
        "--restarts",
        type=whole_number(1),
        metavar="N",
        help="fit N times, keep the best, and report how stable each atom is",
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
    from sparsenmf.cli import companions, factor_files
    from sparsenmf.core.devices import check_device
    from sparsenmf.core.fitting import fit
    from sparsenmf.core.plan import plan_for, refuse_piano_solver
    from sparsenmf.core.problem import checked_problem
    from sparsenmf.core.rank import select_rank
    from sparsenmf.files import atomic_set

    path, out, rank = arguments.file, arguments.out, arguments.rank
    saved = atom_names = selection = None
    if arguments.dictionary:
        saved, atom_names = companions.read_dictionary(arguments.dictionary)
    request = _request(arguments, saved)
    plan = plan_for(request)
    refuse_piano_solver(plan.solver)
    check_device(arguments.device, plan.solver)
    outputs = factor_files.file_names(rank == "auto", request.restarts > 1)
    inputs = [each for each in (path, arguments.dictionary, arguments.weights) if each]
    inputs += [each / outputs[0] for each in inputs if each.is_dir()]
    guard_outputs([out / name for name in outputs], force=arguments.force, inputs=inputs)
    data, weights = _read(arguments)
    if saved:
        data, weights = companions.matched_to_dictionary(data, weights, saved, arguments.dictionary)
        rank = saved.dictionary.shape[1]
    problem = replace(
        checked_problem(data.values, weights, arguments.missing, arguments.device),
        feature_names=data.feature_names or None,
        sample_names=data.sample_names or None,
    )

    if rank == "auto":
        problem.check_solver(plan.solver, plan.options)  # before a long search for the rank
        with progress("choosing the rank", unit="rank") as bar:
            selection = select_rank(
                data.values,
                seed=request.seed,
                callback=lambda *_: bar.update(),
                weights=weights,
                missing=arguments.missing,
                device=arguments.device,
            )
        rank = selection.rank
    with progress(plan.solver.name, plan.steps(request.restarts)) as bar:
        result = fit(problem, rank, replace(request, progress=bar.update), plan)
    with atomic_set(out, factor_files.stale_files(out, inputs)) as scratch:
        factor_files.write_factors(scratch, result, data, path.name, atom_names)
        if selection:
            factor_files.write_rank(scratch, selection)
    if selection:
        print(f"Chose rank {rank}, of 1 to {selection.ranks[-1]}, by the error on held-out cells.")
    print(factor_files.summary(result, problem, is_applied=bool(saved)))
    print(f"Wrote {', '.join(outputs)} to {out}")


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
        **given("solver", "tolerance", "search", "start", "seed", "restarts"),
    )


def _read(arguments: argparse.Namespace) -> "tuple[Samples, Any]":
    """The data, and its weights if there are any."""
    from sparsenmf.cli.companions import read_weights
    from sparsenmf.data.matrices import read_matrix
    from sparsenmf.data.orientation import orient

    path = arguments.file
    matrix = read_matrix(
        path,
        variable=arguments.variable,
        header=arguments.header,
        row_names=arguments.row_names,
        label_columns=arguments.label_columns,
        feature_type=arguments.feature_type,
        feature_names=arguments.feature_names,
        gaps=arguments.missing == "ignore",
    )
    for part in matrix.left_out:
        warnings.warn(f"{path}: left out {part}.", stacklevel=1)
    data = orient(matrix, arguments.samples, arguments.image, arguments.scene)
    samples = arguments.samples or matrix.samples
    print(f"Read {path}: {data.description}\n{data.name_ranges}", flush=True)
    return data, arguments.weights and read_weights(arguments, data, samples)
