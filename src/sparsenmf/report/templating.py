"""What every page's templates share: escaping, and how numbers are written."""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from sparsenmf.report.forest import needed_range
from sparsenmf.report.layouts import cell_texts, markdown_text
from sparsenmf.report.names import listed
from sparsenmf.report.verdicts import TIME

MINUS = "\N{MINUS SIGN}"


def rows_of(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    """Rows for a template, with None for a blank."""
    if table is None:
        return []
    return table.astype(object).where(table.notna(), None).to_dict("records")


def number(value: float | None, decimals: int = 1, signed: bool = False) -> str:
    if value is None or pd.isna(value):
        return ""
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", MINUS)


def brief(value: float | None, signed: bool = False) -> str:
    """Two significant digits, or the whole number."""
    if value is None or pd.isna(value):
        return ""
    if abs(value) >= 9.95 or not value:
        return number(value, 0, signed and bool(value))
    text = f"{value:{'+' if signed else ''}#.2g}"
    return text.replace("e-0", "e-").replace("-", MINUS)


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p, 3)


def _decimals(comparison: Mapping[str, Any]) -> int:
    """Enough decimals to see on which side of a limit each end of an interval lies."""
    ends = [comparison[end] for end in ("low", "high") if comparison[end] is not None]
    limits = (0, *needed_range(comparison["needs"]))
    is_close = any(abs(end - limit) < 0.1 for end in ends for limit in limits)
    return 2 if is_close else int(comparison["unit"] != TIME)


@pass_context
def _as_markdown(context: Context, value: object) -> object:
    """A shared phrase is escaped once, where the summary prints it."""
    return markdown_text(value) if str(context.name).endswith(".md") else value


def environment_for(template: str, folders: Iterable[Path]) -> Environment:
    """Every value is escaped: as HTML for a page, and as Markdown for a summary."""
    environment = Environment(
        loader=FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
        autoescape=template.endswith(".html"),
        finalize=_as_markdown if template.endswith(".md") else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "number": number,
        "decimals": _decimals,
        "cell_texts": cell_texts,
        "brief": brief,
        "listed": listed,
        "p_value": p_value,
        "base64": lambda data: b64encode(data).decode(),
        "as_json": lambda value: json.dumps(value, indent=1, ensure_ascii=False),
    }
    return environment
