"""Writes the supervisor's messages as msgspec Structs."""

from __future__ import annotations

import json
import warnings
from typing import Any

from dagwire._problems import DagError, Problem
from dagwire_codegen.schema_sync.rendering import HEADER

_HEADER = HEADER.format("supervisor.json") + "\n# ruff: noqa\n# fmt: off"


def messages_module(schema: dict[str, Any]) -> str:
    """Return the source of `dagwire_generated.messages`."""
    version = f"API_VERSION = {json.dumps(schema['api_version'])}"
    return f"{_structs(schema).rstrip()}\n\n\n{version}\n"


def _structs(schema: dict[str, Any]) -> str:
    """Return the source of a msgspec Struct for each message, tagged by its `type`."""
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
            custom_file_header=_HEADER,
            builtin_format_line_length=100,
            formatters=[Formatter.BUILTIN],
        )
    return str(source)


def _is_message(shape: dict[str, Any]) -> bool:
    return "const" in shape.get("properties", {}).get("type", {})


def _without_prose(shape: Any) -> Any:
    """Remove titles and descriptions, which each task would evaluate as annotations."""
    if isinstance(shape, list):
        return [_without_prose(item) for item in shape]
    if not isinstance(shape, dict):
        return shape
    return {
        key: _without_prose(value)
        for key, value in shape.items()
        if not (key in ("title", "description") and isinstance(value, str))
    }
