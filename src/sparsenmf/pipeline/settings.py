"""Check the merged config against its schema, with one message for the first mistake."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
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
_SCALARS = {"string", "integer", "number"}


def _read_yaml(file: Path) -> dict:
    return yaml.load(file.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def over_defaults(config: Settings, defaults: Path) -> Settings:
    """Snakemake's own `configfile:` is skipped when another workflow passes this one a config."""
    merged = _read_yaml(defaults)
    update_config(merged, config)
    return merged


def load_schema(files: Iterable[Path]) -> dict:
    """The workflow's own schema, with each experiment's merged into it."""
    schema: dict = {}
    for file in files:
        update_config(schema, _read_yaml(file))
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


def _check_is_text(name: Any, what: str) -> None:
    """The spelling of a name that was read as anything else is lost: 1.10 arrives as 1.1."""
    if isinstance(name, int | float | date):
        kinds = {bool: "the truth value", int: "the number", float: "the number"}
        fix = "Choose another" if isinstance(name, bool) else "Begin it with a letter"
        raise InputError(
            f"{what} was read as {kinds.get(type(name), 'the date')} {name}, which may not be what "
            f"you typed. {fix}, or quote it in a config file."
        )


def _is_whole(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def _typed(value: Any, schema: dict, root: dict, place: str) -> Any:
    """``value`` in the types that the schema asks for, wherever the meaning is plain."""
    if "$ref" in schema:
        steps, schema = schema["$ref"].split("/")[1:], root
        for step in steps:
            schema = schema[step]
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if isinstance(value, dict):
        known, others = schema.get("properties", {}), schema.get("additionalProperties", {})
        for key in value:
            if "additionalProperties" in schema:  # else it is a solver's own value
                _check_is_text(key, f"A name under {place}" if place else "A setting's name")
            if key not in known and others is False:
                raise unknown_name(f"{place} setting".strip(), key, known)
        return {
            key: _typed(item, known.get(key, others), root, f"{place}.{key}".strip("."))
            for key, item in value.items()
        }
    is_lone_name = "array" in kinds and schema.get("items", {}).get("type") == "string"
    if ("string" in kinds or is_lone_name) and not ("integer" in kinds and _is_whole(value)):
        _check_is_text(value, f"The name in {place}")
    if {"integer", "number", "boolean"} & set(kinds):
        value = from_text(value)
    if isinstance(value, float) and not isfinite(value):
        raise InputError(f"The setting {place} is {value}. Give a finite number.")
    if "array" in kinds and isinstance(value, str | int) and not _SCALARS & set(kinds):
        value = [item.strip() for item in str(value).split(",") if item.strip()]
    if isinstance(value, list):
        return [_typed(item, schema.get("items", {}), root, place) for item in value]
    if isinstance(value, float) and "integer" in kinds and value.is_integer():
        return int(value)
    # 30 and 30.0 are one setting, and must not count as a change.
    is_real = type(value) is int and "number" in kinds and "integer" not in kinds
    return float(value) if is_real else value


def validate(config: Settings, schema: dict) -> Settings:
    """A checked copy of the config."""
    settings = _typed(config, schema, schema, "")
    if error := best_match(Draft202012Validator(schema).iter_errors(settings)):
        place = ".".join(map(str, error.absolute_path))
        meaning = error.schema.get("description", "See docs/configuration.md.")
        raise InputError(f"The setting {place} is not valid: {error.message}. {meaning}")
    return settings
