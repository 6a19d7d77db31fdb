"""Fill the templates of the page and the summary from a run's tables."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from sparsenmf.report import agreement, layouts, papers, reference, verdicts


@dataclass(frozen=True)
class Material:
    """Everything that the page shows. Each mapping goes by the stems of the files."""

    record: Mapping[str, Any]  # run.json
    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, bytes]  # PNG
    captions: Mapping[str, str]
    causes: pd.DataFrame
    reference: Mapping[str, pd.DataFrame]
    beyond: Mapping[str, pd.DataFrame]
    protocols: Mapping[str, str]


def _rows(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    """Rows for a template, with None for a blank."""
    if table is None:
        return []
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _number(value: float | None, decimals: int = 1, signed: bool = False) -> str:
    if value is None or pd.isna(value):
        return ""
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _decimals(comparison: Mapping[str, Any]) -> int:
    """Enough decimals to see on which side of zero each end of an interval lies."""
    ends = [abs(comparison[end]) for end in ("low", "high") if comparison[end] is not None]
    return 2 if ends and min(ends) < 0.1 else int(comparison["unit"] != verdicts.TIME)


def _claims(material: Material, paper: str) -> list[dict[str, Any]]:
    comparisons = _rows(material.tables["comparisons"])
    variants = _rows(material.tables.get("sensitivity"))
    return [
        claim
        | {
            "comparisons": [row for row in comparisons if row["number"] == claim["number"]],
            "flips": [row for row in variants if row["number"] == claim["number"] and row["flips"]],
        }
        for claim in _rows(material.tables["claims"])
        if claim["paper"] == paper
    ]


def _best_cell(paper: str, table: pd.DataFrame) -> dict[str, Any]:
    """The best result of a solver that learns without labels."""
    learnt = table[table["solver"] != "supervised"]
    ranked = (table if learnt.empty else learnt).sort_values(
        papers.SCORES[paper], ascending=paper == "digits", kind="stable"
    )
    best = _rows(ranked)[0]
    name = papers.describe_cell(paper, tuple(best[key] for key in papers.KEYS[paper]))
    return best | {"name": name, "score": best[papers.SCORES[paper]]}


def _paper(material: Material, paper: str) -> dict[str, Any]:
    table = material.tables[paper]
    summaries = [row for row in _rows(material.tables["agreement"]) if row["paper"] == paper]
    differences = _rows(agreement.largest_differences(paper, table, material.causes))
    return {
        "name": paper,
        "title": papers.TITLES[paper],
        "score_name": papers.SCORE_NAMES[paper],
        "edition": table["data"].iloc[0],
        "notice": papers.data_notice(table["data"].iloc[0]),
        "rows": _rows(table),
        "layout": layouts.layout(paper, table),
        "best": _best_cell(paper, table),
        "claims": _claims(material, paper),
        "agreement": summaries[0] if summaries else None,
        "differences": differences,
        "causes": list(dict.fromkeys((row["status"], row["cause"]) for row in differences)),
        "match": reference.match_cells(paper, table, material.reference.get(paper)),
        "figures": [name for name in material.figures if name.startswith(paper)],
    }


def _variants(material: Material) -> list[dict[str, Any]]:
    judged, cells = (_rows(material.tables.get(n)) for n in ("sensitivity", "sensitivity_cells"))
    return [
        {
            "name": name,
            "cells": [cell for cell in cells if cell["variant"] == name],
            "judged": [row for row in judged if row["variant"] == name],
        }
        for name in dict.fromkeys(cell["variant"] for cell in cells)
    ]


def _column_texts(column: pd.Series) -> list[str]:
    """Any table's column, with as many decimals throughout as its numbers need, up to three."""
    if column.dtype.kind not in "iuf":
        # A leading apostrophe only keeps a spreadsheet from running the text.
        return [re.sub(r"^'(?=[-+=@ ])", "", str(text)) for text in column.fillna("")]
    known = column.dropna()
    decimals = next((places for places in range(3) if known.round(places).equals(known)), 3)
    return [f"{x:.1e}" if 0 < abs(x) < 1e-3 else _number(x, decimals) for x in column]


def _beyond(name: str, table: pd.DataFrame, protocol: str) -> dict[str, Any]:
    title, _, text = protocol.partition("\n")
    return {
        "name": name,
        "title": title,
        "text": [paragraph for paragraph in text.split("\n\n") if paragraph.strip()],
        "columns": list(table),
        "numeric": [table[column].dtype.kind in "iuf" for column in table],
        "rows": list(zip(*(_column_texts(table[column]) for column in table), strict=True)),
    }


def _context(material: Material) -> dict[str, Any]:
    shown = [_paper(material, paper) for paper in papers.TITLES if paper in material.tables]
    matches = {paper["name"]: paper["match"] for paper in shown}
    return {
        "record": material.record,
        "papers": shown,
        "absent": [title for paper, title in papers.TITLES.items() if paper not in matches],
        "figures": material.figures,
        "captions": material.captions,
        "controls": _rows(material.tables.get("digits_controls")),
        "has_sensitivity": "sensitivity" in material.tables,
        "variants": _variants(material),
        "gaps": _rows(material.tables.get("sensitivity_gaps")),
        "beyond": [
            _beyond(name, table, material.protocols[name])
            for name, table in material.beyond.items()
        ],
        "changed_verdicts": reference.changed_verdicts(
            material.tables["claims"],
            material.tables["comparisons"],
            material.reference.get("claims"),
            matches,
        ),
        "names": papers,
        "rules": verdicts,
    }


def render(template: str, material: Material) -> str:
    """Every value is escaped: as HTML for the page, and as Markdown for the summary."""
    is_page = template.endswith(".html")
    environment = Environment(
        loader=PackageLoader("sparsenmf.report"),
        autoescape=is_page,
        finalize=None if is_page else layouts.markdown_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "number": _number,
        "decimals": _decimals,
        "cell_texts": layouts.cell_texts,
        "base64": lambda data: b64encode(data).decode(),
        "as_json": lambda value: json.dumps(value, indent=1, ensure_ascii=False),
    }
    return environment.get_template(template).render(_context(material))
