"""The job that writes report.html and the Markdown summary."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from sparsenmf.files import atomic_path
from sparsenmf.report import extras as seals
from sparsenmf.report.measurements import read_table, read_tables
from sparsenmf.report.page import Material, render
from sparsenmf.report.papers import TITLES


def write_page(
    record: Path,
    tables: Sequence[Path],
    figures: Sequence[Path],
    captions: Sequence[Path],
    causes: Path,
    extras: Mapping[str, Sequence[str]],
    page: Path,
    summary: Path,
    reference: Sequence[Path] = (),
    **_awaited: object,
) -> None:
    """``extras`` names the files, seal first, of each extra target whose conditions still hold."""
    results = [path for path in tables if path.stem in TITLES]
    current = {
        name: [Path(file) for file in files]
        for name, (seal, *files) in extras.items()
        if all(Path(file).is_file() for file in files) and seals.has_results(seal, results)
    }
    beyond = current.get("beyond", [])
    texts = [path.read_text(encoding="utf-8") for path in captions]
    material = Material(
        record=json.loads(record.read_text(encoding="utf-8")),
        tables=read_tables([*tables, *current.get("sensitivity", [])]),
        figures={path.stem: path.read_bytes() for path in figures},
        captions={path.stem: text for path, text in zip(figures, texts, strict=True)},
        causes=read_table(causes),
        reference=read_tables(reference),
        beyond=read_tables(beyond),
        protocols={p.stem: p.read_text(encoding="utf-8") for p in beyond if p.suffix == ".txt"},
    )
    for template, path in (("report.html", page), ("summary.md", summary)):
        with atomic_path(path) as partial:
            partial.write_text(render(template, material), encoding="utf-8")
