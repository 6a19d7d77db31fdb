"""Check the merged config against its schema, with one message for the first mistake."""

from contextlib import suppress
from functools import cache
from math import isfinite
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from sparsenmf.errors import InputError, unknown_name

Settings = dict[str, Any]

PAPERS = ("digits", "piano")
_PUBLIC_DATA = {"digits": "usps", "piano": "compact"}
_WORDS = {"true": True, "false": False, "null": None}


@cache
def _schema(folder: Path) -> dict:
    def load(name: str) -> dict:
        text = (folder / f"{name}.schema.yaml").read_text(encoding="utf-8")
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))

    schema = load("config")
    schema["properties"]["beyond"]["properties"] = {
        paper: load(f"beyond_{paper}") for paper in PAPERS
    }
    return schema


def from_text(value: Any) -> Any:
    """Read text as the number or truth value that it spells.

    Snakemake leaves nested --config values as text, and YAML does the same to 1e-8.
    """
    if not isinstance(value, str):
        return value
    for number in (int, float):
        with suppress(ValueError):
            return number(value)
    return _WORDS.get(value.lower(), value)


def _typed(value: Any, schema: dict, root: dict, place: str) -> Any:
    """``value`` in the types that the schema asks for, wherever the meaning is plain."""
    if "$ref" in schema:
        steps, schema = schema["$ref"].split("/")[1:], root
        for step in steps:
            schema = schema[step]
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if isinstance(value, dict):
        known = schema.get("properties", {})
        for key in value:
            if key not in known and schema.get("additionalProperties") is False:
                raise unknown_name(f"{place} setting".strip(), key, known)
        return {
            key: _typed(item, known.get(key, {}), root, f"{place}.{key}".strip("."))
            for key, item in value.items()
        }
    if {"integer", "number", "boolean"} & set(kinds):
        value = from_text(value)
    if isinstance(value, float) and not isfinite(value):
        raise InputError(f"The setting {place} is {value}. Give a finite number.")
    if "array" in kinds and isinstance(value, str | int) and not {"string"} & set(kinds):
        value = [item.strip() for item in str(value).split(",") if item.strip()]
    if isinstance(value, list):
        return [_typed(item, schema.get("items", {}), root, place) for item in value]
    if "string" in kinds and "integer" not in kinds and type(value) in (int, float):
        return str(value)
    if isinstance(value, float) and "integer" in kinds and value.is_integer():
        return int(value)
    # 30 and 30.0 are one setting, and must not count as a change.
    return float(value) if type(value) is int and "number" in kinds else value


def validate(config: Settings, schemas: Path) -> Settings:
    """A checked copy of the config."""
    schema = _schema(schemas)
    settings = _typed(config, schema, schema, "")
    if error := best_match(Draft202012Validator(schema).iter_errors(settings)):
        place = ".".join(map(str, error.absolute_path))
        meaning = error.schema.get("description", "See docs/configuration.md.")
        raise InputError(f"The setting {place} is not valid: {error.message}. {meaning}")
    sweep = settings["piano"]["sweep"]
    if sweep["lowest_db"] > sweep["highest_db"]:
        raise InputError("The setting piano.sweep.lowest_db is above highest_db. Swap them.")
    _check_editions(settings)
    return settings


def _check_editions(settings: Settings) -> None:
    """Keep the demo, the papers' data and other data in separate runs."""
    run = settings["run"].lower()
    if run == "reference":
        raise InputError("results/reference holds the committed results. Give run another name.")
    editions = {paper: settings[paper]["edition"] for paper in settings["papers"]}
    for paper, edition in editions.items():
        path = settings[paper]["path"]
        if edition == "own" and not path:
            raise InputError(f"{paper}.edition is own. Set {paper}.path to your folder.")
        if edition not in ("own", "official") and path:
            raise InputError(
                f"{paper}.path is set, but {paper}.edition is {edition}. Set the edition to own."
            )
        reserved = {"papers": _PUBLIC_DATA[paper], "demo": "demo"}.get(run, edition)
        if edition != reserved:
            raise InputError(
                f"results/{run} is kept for {paper}.edition {reserved}, and the config asks for "
                f"{edition}. Give this run its own name, as in `run: my-data`."
            )
    if settings["piano"]["isolated"] and editions.get("piano", "own") != "own":
        raise InputError("piano.isolated is for your own recordings. Set piano.edition to own.")
    if "demo" in editions.values() and set(editions.values()) != {"demo"}:
        raise InputError(
            "One run cannot mix demo data with real data. Set both editions to demo, or keep one "
            "paper, as in `papers: [piano]`."
        )
