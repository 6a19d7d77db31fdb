"""Check the merged config against its schema, with one message for the first mistake."""

from collections.abc import Iterable
from contextlib import suppress
from math import isfinite
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from snakemake.utils import update_config

from sparsenmf.errors import InputError, unknown_name

Settings = dict[str, Any]

_WORDS = {"true": True, "false": False, "null": None}


def load_schema(files: Iterable[Path]) -> dict:
    """The workflow's own schema, with each experiment's merged into it."""
    schema: dict = {}
    for file in files:
        text = file.read_text(encoding="utf-8")
        update_config(schema, yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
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


def validate(config: Settings, schema: dict) -> Settings:
    """A checked copy of the config."""
    settings = _typed(config, schema, schema, "")
    if error := best_match(Draft202012Validator(schema).iter_errors(settings)):
        place = ".".join(map(str, error.absolute_path))
        meaning = error.schema.get("description", "See docs/configuration.md.")
        raise InputError(f"The setting {place} is not valid: {error.message}. {meaning}")
    return settings
