"""Name the features that a file lists, and keep one type of them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.errors import InputError, unknown_name

_GENES = ("gene expression", "gex")
# Other lists use the same column for a gene's biotype, which is no reason to leave it out.
_OTHER_ASSAYS = ("antibody capture", "peaks", "crispr guide capture", "adt", "atac")


class Features(NamedTuple):
    names: list[str] | None
    kept: np.ndarray | None = None  # their places in the file; None for all
    left_out: tuple[str, ...] = ()

    def of(self, values: Any, axis: int) -> Any:
        if self.kept is None:
            return values
        return values[:, self.kept] if axis else values[self.kept]


def distinct_names(symbols: Sequence[str], identifiers: Sequence[str] | None) -> list[str]:
    """People know the symbols, but some repeat or are blank. Those get their identifier too."""
    counts = Counter(symbols)
    return [
        symbol
        if symbol and (counts[symbol] == 1 or symbol == other)
        else f"{symbol} {other}".strip()
        for symbol, other in zip(symbols, identifiers or symbols, strict=True)
    ]


def features_of_one_type(
    path: Path,
    symbols: list[str] | None,
    identifiers: list[str] | None,
    types: list[str] | None,
    wanted: str | None,
) -> Features:
    """The features of the ``wanted`` type, which may be "all". By default they are the genes.

    Antibody counts and peaks have other scales than genes, and would take over their fit.
    """
    spelt: dict[str, str] = {}
    types = [spelt.setdefault(_plain(name), name) for name in types or ()]
    counts = Counter(types)
    chosen = _chosen_type(path, counts, wanted)
    if symbols is None:
        return Features(None)
    if chosen is None or len(counts) == 1:
        return Features(distinct_names(symbols, identifiers))
    kept = np.flatnonzero(np.array(types) == chosen)
    names = distinct_names(
        [symbols[i] for i in kept], [identifiers[i] for i in kept] if identifiers else None
    )
    del counts[chosen]
    phrase = f"the features that are not {chosen!r}: {_listed(counts)} (see --feature-type)"
    return Features(names, kept, (phrase,))


def _chosen_type(path: Path, counts: Counter[str], wanted: str | None) -> str | None:
    spelt = {_plain(name): name for name in counts}
    if wanted is None:
        genes = next((spelt[name] for name in _GENES if name in spelt), None)
        if genes is None and len(counts) > 1 and spelt.keys() & _OTHER_ASSAYS:
            raise InputError(
                f"{path} has several types of feature: {_listed(counts)}. Choose one, or all, "
                "with --feature-type."
            )
        return genes
    if wanted.casefold() == "all":
        return None
    if not counts:
        raise InputError(f"{path} gives its features no types. Leave out --feature-type.")
    if _plain(wanted) not in spelt:
        raise InputError(f"{path}: {unknown_name('type of feature', wanted, [*counts, 'all'])}")
    return spelt[_plain(wanted)]


def are_types(cells: Sequence[str]) -> bool:
    return bool({*map(_plain, {*cells})} & {_GENES[0], *_OTHER_ASSAYS[:3]})


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name!r}" for name, count in counts.items())
