"""Write what ``sparsenmf factorize`` found."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sparsenmf.cli.companions import stored_names
from sparsenmf.cli.findings import Findings
from sparsenmf.cli.page import write_page
from sparsenmf.core.picture import draw_factors, save_figure
from sparsenmf.core.rank import RankSelection
from sparsenmf.errors import InputError
from sparsenmf.files import readable, write_tsv

FACTOR_FILES = ("factors.npz", "dictionary.tsv", "activations.tsv", "costs.tsv", "factors.png")
READING_FILES = ("top_features.tsv", "usages.tsv", "clusters.tsv", "report.html")
RANK_FILES = ("rank.tsv", "rank.png")
STABILITY_FILE = "stability.tsv"
CONSENSUS_FILES = ("consensus_atoms.tsv", "consensus.tsv", "consensus.png")


def file_names(chose_rank: bool, restarted: bool) -> tuple[str, ...]:
    after_restarts = (STABILITY_FILE, *CONSENSUS_FILES) * restarted
    return FACTOR_FILES + RANK_FILES * chose_rank + after_restarts + READING_FILES


def stale_files(out: Path, outputs: tuple[str, ...], inputs: list[Path]) -> list[str]:
    """What an earlier run left in ``out``, but never an input. Refuses to replace anything else.

    Beside the results of an earlier release, a ``clusters.tsv`` is the user's own.
    """
    if not (out / FACTOR_FILES[0]).exists():
        return []
    stored = stored_names(out / FACTOR_FILES[0])
    earlier = {*FACTOR_FILES, *RANK_FILES, STABILITY_FILE}
    earlier.update(READING_FILES if "fixed_atoms" in stored else ())
    earlier.update(CONSENSUS_FILES if "consensus_atoms" in stored else ())
    if others := [name for name in outputs if name not in earlier and (out / name).exists()]:
        raise InputError(
            f"{out / others[0]} is no part of the earlier results there, so --force does not "
            "replace it. Move it, or choose another place."
        )
    found = [out / name for name in sorted(earlier) if (out / name).is_file()]
    return [path.name for path in found if not any(map(path.samefile, filter(Path.exists, inputs)))]


def write_all(out: Path, findings: Findings, top: int) -> None:
    _write_factors(out, findings)
    _write_reading(out, findings, top)
    if findings.selection:
        _write_rank(out, findings.selection)
    if findings.result.consensus_atoms is not None:
        _write_restarts(out, findings)
    write_page(out / READING_FILES[-1], findings, out / RANK_FILES[-1], out / CONSENSUS_FILES[-1])


def _write_factors(out: Path, findings: Findings) -> None:
    arrays, dictionary, activations, costs, picture = (out / name for name in FACTOR_FILES)
    result, data, atoms = findings.result, findings.data, findings.atom_names
    result.save(arrays)
    write_tsv(_table(result.dictionary, atoms, "feature", result.feature_names), dictionary)
    # A row a sample: spreadsheets hold a million rows but only 16,384 columns.
    write_tsv(_table(result.activations.T, atoms, "sample", result.sample_names), activations)
    iterations = np.arange(1, len(result.costs) + 1)
    write_tsv(pd.DataFrame({"iteration": iterations, "cost": result.costs}), costs)
    shown = result.dictionary, result.costs, result.feature_names, result.solver, result.options
    source = readable(findings.source)
    figure = draw_factors(
        *shown, source=source, image_shape=data.image_shape, order=data.pixel_order
    )
    save_figure(figure, picture)


def _write_reading(out: Path, findings: Findings, top: int) -> None:
    features, usages, clusters, _ = (out / name for name in READING_FILES)
    result, samples = findings.result, findings.result.sample_names
    atoms = np.array([*findings.atom_names, "none"], object)  # the last is for the cluster -1
    table = result.top_features(top)
    table["atom"] = atoms[table["atom"]]
    if not result.feature_names:
        table["feature"] += 1
    write_tsv(table, features)
    write_tsv(_table(findings.usages, findings.atom_names, "sample", samples), usages)
    table = _table(atoms[findings.clusters], ["cluster"], "sample", samples)
    table["usage"] = findings.usages.max(axis=1) * (findings.clusters >= 0)
    write_tsv(table, clusters)


def _write_rank(out: Path, selection: RankSelection) -> None:
    table, picture = (out / name for name in RANK_FILES)
    evidence = {
        "rank": selection.ranks,
        "error": selection.errors,
        "standard_error": selection.standard_errors,
        "chosen": selection.ranks == selection.rank,
        "is_clear": (selection.ranks == selection.rank) & selection.is_clear,
    }
    write_tsv(pd.DataFrame(evidence), table)
    _save_plot(selection.plot, picture)


def _write_restarts(out: Path, findings: Findings) -> None:
    atoms, matrix, picture = (out / name for name in CONSENSUS_FILES)
    result, names = findings.result, findings.atom_names
    write_tsv(pd.DataFrame({"atom": names, "stability": result.stability}), out / STABILITY_FILE)
    write_tsv(_table(result.consensus_atoms, names, "feature", result.feature_names), atoms)
    together = result.consensus()
    samples = list(together.index if result.sample_names else together.index + 1)
    write_tsv(_table(together.to_numpy().round(4), samples, "sample", samples), matrix)
    _save_plot(result.plot_consensus, picture)


def _table(cells: Any, headings: list[str], corner: str, names: list[str] | None) -> pd.DataFrame:
    table = pd.DataFrame(cells, columns=headings)
    table.insert(0, corner, names or np.arange(1, len(cells) + 1), allow_duplicates=True)
    return table


def _save_plot(plot: Callable[[Any], object], path: Path) -> None:
    figure = Figure(figsize=(5.6, 4.4), layout="constrained")
    plot(figure.add_subplot())
    save_figure(figure, path)
