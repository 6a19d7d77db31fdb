"""Read a matrix or a data frame from R's ``.rds`` and ``.RData``, at any depth of lists and slots.

The parsed file is searched, and only what is chosen is converted. A function or a model that is
saved beside the matrix is then no obstacle.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from sparsenmf.data.matrix import Choice, Matrix, Size, choose_array, full_name
from sparsenmf.data.named_table import read_named_table
from sparsenmf.data.tables import Frame
from sparsenmf.errors import InputError

Node = Any  # an object as rdata has parsed it

_NUMBERS = ("LGL", "INT", "REAL", "CPLX")
_BY_DOCUMENT = {"DocumentTermMatrix", "dfm"}  # of tm and quanteda


def read_r(path: Path, choice: Choice) -> Matrix:
    from rdata.parser import parse_file

    with warnings.catch_warnings(action="ignore"):  # of the suffix's letter case
        root = parse_file(path).object
    # An .RData file lists named objects. An .rds file is one object, with no name.
    nodes = dict(_descendants(root, ""))
    sizes = {name or path.stem: size for name, node in nodes.items() if (size := _size(node))}
    name = choose_array(path, sizes, choice.variable and _as_path(choice.variable))
    node = nodes.get(name, root)
    if "data.frame" in _classes(node):
        matrix = read_named_table(_frame(path, node), replace(choice, header=True))
    elif choice.has_table_flags:
        raise InputError(
            f"{path}: {name} is no data frame. Leave out --header, --row-names and --label-columns."
        )
    else:
        matrix = _matrix(node)
    if choice.feature_names:
        lists = [key for key, each in nodes.items() if _is_text(each) and len(each.value) > 1]
        key = full_name(path, _as_path(choice.feature_names), lists, "file or list of names")
        matrix = replace(matrix, given_names=_texts(nodes[key]))
    return replace(matrix, variable=name if name in nodes else None)


def _as_path(name: str) -> str:
    """R's users write ``x$a@b`` for ``x/a/b``."""
    return re.sub(r"[$@]", "/", name)


def _kind(node: Node) -> str:
    return node.info.type.name


def _pairs(node: Node | None) -> dict[str, Node]:
    """The entries of a pair list, in which R keeps attributes, slots and saved objects."""
    found = {}
    while node is not None and _kind(node) == "LIST":
        if node.tag is not None:
            found[_text((node.tag.referenced_object or node.tag).value)] = node.value[0]
        node = node.value[1]
    return found


def _members(node: Node) -> dict[str, Node]:
    if _kind(node) != "VEC":
        return _pairs(node.attributes if _kind(node) == "S4" else node)
    names = _texts(_pairs(node.attributes).get("names")) or [""] * len(node.value)
    members: dict[str, Node] = {}
    for place, (name, member) in enumerate(zip(names, node.value, strict=True), 1):
        members[name if name and name not in members else str(place)] = member
    return members


def _descendants(node: Node, name: str) -> Iterator[tuple[str, Node]]:
    yield name, node
    if not _is_sparse(node):
        for key, member in _members(node).items():
            yield from _descendants(member, f"{name}/{key}" if name else key)


def _classes(node: Node) -> set[str]:
    return set(_texts(_pairs(node.attributes).get("class")) or ())


def _is_sparse(node: Node) -> bool:
    """Of the package Matrix, or of slam."""
    if _kind(node) == "S4":
        slots = _members(node).keys()
        return "Dim" in slots and bool(slots & {"i", "j"})
    return "simple_triplet_matrix" in _classes(node)


def _is_number(node: Node) -> bool:
    return _kind(node) in _NUMBERS and not _classes(node) & {"factor", "Date", "POSIXct"}


def _is_text(node: Node) -> bool:
    return _kind(node) == "STR" or "factor" in _classes(node)


def _size(node: Node) -> Size | None:
    if _is_sparse(node):
        parts = _members(node)
        sides = (
            parts["Dim"].value if "Dim" in parts else [parts[n].value[0] for n in ("nrow", "ncol")]
        )
        return Size(tuple(map(int, sides)), len(parts["i" if "i" in parts else "j"].value))
    if "data.frame" in _classes(node):
        columns = list(filter(_is_number, node.value))
        return Size((len(columns[0].value), len(columns))) if columns else None
    if _kind(node) == "S4" and "dgeMatrix" in _classes(node):
        return Size(tuple(_members(node)["Dim"].value.tolist()))
    sides = _pairs(node.attributes).get("dim")
    return Size(tuple(map(int, sides.value))) if sides is not None and _is_number(node) else None


def _numbers(node: Node) -> np.ndarray:
    """rdata masks the NA of whole numbers."""
    values = node.value
    if "integer64" in _classes(node):  # the package bit64 keeps them in the bits of doubles
        values = np.ma.masked_equal(values.view(np.int64), np.iinfo(np.int64).min)
    return values.astype(float).filled(np.nan) if np.ma.is_masked(values) else np.asarray(values)


def _matrix(node: Node) -> Matrix:
    parts, size = _pairs(node.attributes) | _members(node), _size(node)
    assert size is not None
    if _is_sparse(node):
        values = _sparse(parts, size)
    else:
        values = _numbers(parts.get("x", node)).reshape(size.shape, order="F")
    listed = parts.get("Dimnames") or parts.get("dimnames")
    rows, columns, *_ = [*map(_texts, listed.value)] if listed and listed.value else (None, None)
    if "uplo" in parts and "diag" not in parts:  # a symmetric matrix may name only one side
        rows, columns = rows or columns, columns or rows
    samples: Any = "rows" if _classes(node) & _BY_DOCUMENT else "columns"
    if values.ndim > 2:
        return Matrix(values, order="F")
    return Matrix(values, rows, columns, order="F", samples=samples)


def _sparse(parts: dict[str, Node], size: Size) -> Any:
    shape, count = size
    index = {key: _numbers(parts[key]).astype(np.int64) for key in "ijp" if key in parts}
    stored = parts.get("x") or parts.get("v")
    cells = np.ones(count or 0, bool) if stored is None else _numbers(stored)
    if "p" in index:
        build = scipy.sparse.csc_array if "i" in index else scipy.sparse.csr_array
        values = build((cells, index.get("i", index.get("j")), index["p"]), shape)
        values.check_format()
    else:
        first = int("v" in parts)  # slam counts from 1, and Matrix from 0
        values = scipy.sparse.coo_array((cells, (index["i"] - first, index["j"] - first)), shape)
    if "diag" in parts:  # a triangular matrix need not store a diagonal of ones
        is_unit = _texts(parts["diag"]) == ["U"]
        return values + scipy.sparse.eye_array(shape[0]) if is_unit else values
    if "uplo" in parts:  # a symmetric one stores one triangle
        return values + scipy.sparse.triu(values, 1).T + scipy.sparse.tril(values, -1).T
    return values


def _frame(path: Path, node: Node) -> Frame:
    attributes = _pairs(node.attributes)
    named = list(zip(_texts(attributes["names"]) or (), node.value, strict=True))
    for name, column in named:
        if _kind(column) not in (*_NUMBERS, "STR") or "dim" in _pairs(column.attributes):
            raise InputError(
                f"{path}: the column {name!r} is itself a list or a matrix. Remove it, or give "
                "its name to --variable."
            )
    labels = [(name, _texts(column) or []) for name, column in named if not _is_number(column)]
    rows = attributes["row.names"]  # R stores NA and a count if they are only 1, 2, 3
    if _kind(rows) == "STR" or not (labels or np.ma.is_masked(rows.value)):
        labels.insert(0, ("", _texts(rows) or []))
    numbers = [(name, _numbers(column)) for name, column in named if _is_number(column)]
    return Frame(path, labels, numbers)


def _text(node: Node) -> str:
    is_latin_1 = node.info.gp & 4
    return (node.value or b"").decode("latin-1" if is_latin_1 else "utf-8")


def _texts(node: Node | None) -> list[str] | None:
    if node is None or _kind(node) not in (*_NUMBERS, "STR"):
        return None
    if _kind(node) == "STR":
        return [_text(each) for each in node.value]
    if levels := _texts(_pairs(node.attributes).get("levels")):
        return np.array(["", *levels])[np.ma.filled(node.value, 0)].tolist()
    return [f"{value:.15g}" for value in _numbers(node)]
