"""Writes the source of `dagwire_generated`."""

from __future__ import annotations

import json
import warnings
from pathlib import Path
from typing import Any

import jinja2

from dagwire._problems import DagError, Problem
from dagwire_codegen.schema_sync.selection import Option

_HEADER = "# Generated from {} by `dagwire schema sync`. Do not edit."


def render_template(name: str, options: dict[str, list[Option]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["literal"] = _literal
    header = _HEADER.format("serialization.json and rules.toml")
    return environment.get_template(f"{name}.jinja").render(header=header, **options)


def render_messages(schema: dict[str, Any]) -> str:
    """The supervisor's messages as msgspec Structs, each tagged by its `type`."""
    try:
        import datamodel_code_generator as generator
    except ModuleNotFoundError:
        message = "`dagwire schema sync` needs datamodel-code-generator"
        raise DagError([Problem(message, fix="install dagwire's `schema` extra")]) from None
    from datamodel_code_generator.format import Formatter

    definitions = {name: _without_prose(shape) for name, shape in schema["$defs"].items()}
    # As a union of JSON's types, an integer would come out of msgspec as a float.
    definitions["JsonValue"] = {}
    # Only a class that sits in a discriminated union gets a tag.
    messages = [name for name, shape in definitions.items() if _is_message(shape)]
    definitions["Message"] = {
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in messages],
        "discriminator": {"propertyName": "type"},
    }
    with warnings.catch_warnings():
        # The length of a tuple is already part of its type.
        warnings.filterwarnings("ignore", "msgspec.Meta does not take")
        source = generator.generate(
            json.dumps({"$schema": schema["$schema"], "$defs": definitions}),
            input_file_type=generator.InputFileType.JsonSchema,
            output_model_type=generator.DataModelType.MsgspecStruct,
            target_python_version=generator.PythonVersion.PY_311,
            output_datetime_class=generator.DatetimeClassType.Datetime,
            enum_field_as_literal=generator.LiteralType.All,
            keyword_only=True,
            skip_root_model=True,
            use_double_quotes=True,
            custom_file_header=_HEADER.format("supervisor.json") + "\n# ruff: noqa: RUF036",
            builtin_format_line_length=100,
            formatters=[Formatter.BUILTIN],
        )
    return f"{str(source).rstrip()}\n\n\nAPI_VERSION = {_literal(schema['api_version'])}\n"


def _is_message(shape: dict[str, Any]) -> bool:
    return "const" in shape.get("properties", {}).get("type", {})


def _without_prose(shape: Any) -> Any:
    """Titles and descriptions would become annotations that every task start has to evaluate."""
    if isinstance(shape, list):
        return [_without_prose(item) for item in shape]
    if not isinstance(shape, dict):
        return shape
    return {
        key: _without_prose(value)
        for key, value in shape.items()
        if not (key in ("title", "description") and isinstance(value, str))
    }


def _literal(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value)
