"""Fill the templates of the page and the summary from a run's tables."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sparsenmf.report import agreement, contrasts, reference, verdicts
from sparsenmf.report.estimates import Cells
from sparsenmf.report.forest import with_places
from sparsenmf.report.names import label
from sparsenmf.report.paper import Frames, Paper
from sparsenmf.report.templating import environment_for, number, rows_of

_READINGS = "readings"  # <paper>_readings has a protocol, but a section of its own


@dataclass(frozen=True)
class Material:
    """Everything that the page shows. Each mapping goes by the stems of the files."""

    record: Mapping[str, Any]  # run.json
    papers: list[Paper]
    absent: list[Paper]  # those that the run leaves out
    tables: Frames
    figures: Mapping[str, bytes]  # PNG
    captions: Mapping[str, str]  # figures that differ only in a final number may share one
    protocols: Mapping[str, str]  # a table that has one is shown under "Beyond the papers"
    reference: Frames
    reference_record: Mapping[str, Any] | None
    candidates: Sequence[str] = ()


def _claims(material: Material, paper: str) -> list[dict[str, Any]]:
    def described(claim: dict[str, Any]) -> dict[str, Any]:
        def own(name: str) -> list[dict[str, Any]]:
            table = material.tables.get(name)
            return [] if table is None else rows_of(table[table["number"] == claim["number"]])

        replications = own("replication")  # the pooled verdict comes last
        pooled = replications[-1] if replications else None
        is_pooled = pooled and not (pooled["note"] or pooled["remark"])
        behind = {
            row["comparison"]: row
            for row in own("replication_comparisons")
            if is_pooled and row["corpus"] == verdicts.POOLED
        }
        rows = [row | {"pooled": behind.get(row["comparison"])} for row in own("comparisons")]
        return claim | {
            "comparisons": with_places(rows),
            "replications": replications,
            "pooled": pooled if is_pooled else None,
        }

    return [described(row) for row in rows_of(material.tables["claims"]) if row["paper"] == paper]


def _finding(paper: Paper, table: pd.DataFrame, claims: list[dict]) -> dict[str, Any] | None:
    """The main claim, with what the run and the paper find on the same cells."""
    cells = table.set_index(paper.keys)
    ours, theirs = (
        paper.finding(Cells.of_points(cells[column].to_dict()))
        for column in (paper.score, "published_pct")
    )
    main = [claim for claim in claims if claim["number"] == paper.main_claim]
    return {"claim": main[0], "ours": ours, "theirs": theirs} if main else None


def _readings(material: Material, paper: Paper, claims: list[dict]) -> dict[str, Any] | None:
    """Settings that were fitted to the paper's table, if the run has scored any."""
    name = f"{paper.name}_{_READINGS}"
    if name not in material.tables:
        return None
    by_number = {claim["number"]: claim for claim in claims}
    fitted = rows_of(material.tables.get(f"{name}_claims"))
    return _prose(material.protocols[name]) | {
        "name": name,
        "halves": rows_of(material.tables[name]),
        "claims": [row | {"own": by_number[row["number"]]} for row in fitted],
    }


def _best_cell(paper: Paper, table: pd.DataFrame) -> dict[str, Any]:
    """The best result of a solver that learns without labels."""
    learnt = table[~table["solver"].isin(paper.given_labels)]
    ranked = (table if learnt.empty else learnt).sort_values(
        paper.score, ascending=paper.lower_is_better, kind="stable"
    )
    best = rows_of(ranked)[0]
    name = paper.describe(tuple(best[key] for key in paper.keys))
    return best | {
        "name": name,
        "score": best[paper.score],
        "has_rivals_out": len(learnt) < len(table),
    }


def _paper(material: Material, paper: Paper) -> dict[str, Any]:
    name, table = paper.name, material.tables[paper.name]
    summaries = [row for row in rows_of(material.tables["agreement"]) if row["paper"] == name]
    differences = rows_of(agreement.largest_differences(paper, table, material.tables["causes"]))
    records, claims = (material.record, material.reference_record), _claims(material, name)
    match = reference.match_cells(paper, (table, material.reference.get(name)), *records)
    judged = material.tables["claims"], material.reference.get("claims")
    return {
        "name": name,
        "about": paper,
        "rows": rows_of(table),
        "layout": paper.layout(table),
        "best": _best_cell(paper, table),
        "claims": claims,
        "finding": _finding(paper, table, claims),
        "readings": _readings(material, paper, claims),
        "corpora": [row["corpus"] for claim in claims[:1] for row in claim["replications"]],
        "agreement": summaries[0] if summaries else None,
        "differences": differences,
        "causes": list(dict.fromkeys((row["status"], row["cause"]) for row in differences)),
        "match": match,
        "verdicts": reference.match_verdicts(paper, match, judged, *records),
        "figures": [figure for figure in material.figures if figure.startswith(f"{name}_")],
    }


def _variants(material: Material) -> list[dict[str, Any]]:
    judged, cells = (rows_of(material.tables.get(n)) for n in ("sensitivity", "sensitivity_cells"))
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
    return [f"{x:.1e}" if 0 < abs(x) < 1e-3 else number(x, decimals) for x in column]


def _prose(protocol: str) -> dict[str, Any]:
    title, _, text = protocol.partition("\n")
    return {"title": title, "text": [part for part in text.split("\n\n") if part.strip()]}


def _beyond(name: str, table: pd.DataFrame, protocol: str) -> dict[str, Any]:
    return _prose(protocol) | {
        "name": name,
        "columns": list(table),
        "numeric": [table[column].dtype.kind in "iuf" for column in table],
        "rows": list(zip(*(_column_texts(table[column]) for column in table), strict=True)),
    }


def _candidate(material: Material, name: str) -> dict[str, Any]:
    pairs = material.tables["candidates"].rename(columns={"cell": "where"})
    pairs["measure"] = [text[0].upper() + text[1:] for text in pairs["metric"]]
    answers = [
        (paper, contrasts.answer(pairs[pairs["paper"] == paper.name], name))
        for paper in material.papers
    ]
    return {"name": label(name), "solver": name, "answers": answers}


def _context(material: Material) -> dict[str, Any]:
    return {
        "record": material.record,
        "papers": [_paper(material, paper) for paper in material.papers],
        "candidates": [_candidate(material, name) for name in material.candidates],
        "absent": [paper.title for paper in material.absent],
        "figures": material.figures,
        "caption": lambda name: material.captions.get(
            name, material.captions.get(name.rstrip("0123456789"), name)
        ),
        "rows_of": lambda name: rows_of(material.tables.get(name)),
        "score_names": {paper.name: paper.score_name for paper in material.papers},
        "has_sensitivity": "sensitivity" in material.tables,
        "variants": _variants(material),
        "gaps": rows_of(material.tables.get("sensitivity_gaps")),
        "beyond": [
            _beyond(name, material.tables[name], protocol)
            for name, protocol in material.protocols.items()
            if name in material.tables and not name.endswith(_READINGS)
        ],
        "rules": verdicts,
    }


def render(template: str, material: Material) -> str:
    # A paper's own template is <name>/controls.html.
    folders = [Path(inspect.getfile(type(paper))).parents[1] for paper in material.papers]
    return environment_for(template, folders).get_template(template).render(_context(material))
