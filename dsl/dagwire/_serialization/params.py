"""A params dataclass as the JSON schemas from which Airflow draws and checks its trigger form.

The form picks a field's widget from the top-level `type`, `enum` and `format` and follows no
`$ref` or `anyOf`, so a general schema generator will not do. A schema here may allow more than the
declared type, since every task decodes the params before its body runs.
"""

from __future__ import annotations

from dataclasses import fields
from datetime import datetime
from enum import Flag
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from msgspec import inspect as types
from msgspec import to_builtins

from dagwire._serialization.encoding import Json, tag, tagged
from dagwire._values.types import field_types

if TYPE_CHECKING:
    from dagwire._model.plan import ParamsPlan

_SIMPLE: dict[type[types.Type], Json] = {
    types.NoneType: {"type": "null"},
    types.BoolType: {"type": "boolean"},
    types.IntType: {"type": "integer"},
    types.FloatType: {"type": "number"},
    types.StrType: {"type": "string"},
    types.BytesType: {"type": "string"},
    types.DecimalType: {"type": "string"},
    types.DateType: {"type": "string", "format": "date"},
    types.DateTimeType: {"type": "string", "format": "date-time"},
    types.TimeType: {"type": "string"},
    types.TimeDeltaType: {"type": "string", "format": "duration"},
    types.UUIDType: {"type": "string", "format": "uuid"},
    types.TupleType: {"type": "array"},
    types.NamedTupleType: {"type": "array"},
}
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_CONSTRAINTS: dict[type[types.Type], dict[str, str]] = {
    types.IntType: _BOUNDS,
    types.FloatType: _BOUNDS,
    types.StrType: {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"},
    types.ListType: {"min_length": "minItems", "max_length": "maxItems"},
}
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_RECORDS = (types.DataclassType, types.TypedDictType, types.StructType)


def param_schemas(params: ParamsPlan) -> dict[str, Json]:
    """Return the keyword arguments of an `airflow.sdk.Param` for each field, in order."""
    kinds = field_types(params.type, with_marks=True)
    schemas = {f.name: _field_schema(kinds[f.name], params.type) for f in fields(params.type)}
    for name, schema in schemas.items():
        # Airflow's "date-time" demands an offset, and would refuse a naive default.
        if schema.get("format") == "date-time" and _is_naive(params.defaults.get(name)):
            del schema["format"]
    return schemas


def is_garbled_by_airflow(default: object) -> bool:
    """Return whether Airflow would read this default back with its type tags still in it."""
    if not isinstance(default, list) or all(isinstance(item, dict) for item in default):
        return False
    return bool(tagged(default) != default)


def serialize_params(params: ParamsPlan) -> list[list[Any]]:
    """Return the params as Airflow stores them, in declared order."""
    return [
        [
            name,
            {
                "__class": "airflow.sdk.definitions.param.Param",
                "default": _default(params, name),
                "description": schema.pop("description", None),
                "schema": tagged(schema),
            },
        ]
        for name, schema in param_schemas(params).items()
    ]


def _default(params: ParamsPlan, name: str) -> object:
    if name not in params.defaults:
        return tag("arg_not_set", None)
    value = params.defaults[name]
    # Airflow removes the tags from a list only when every item has one.
    if isinstance(value, list) and not all(isinstance(item, dict) for item in value):
        return value
    return tagged(value)


def _field_schema(annotation: Any, params: type) -> Json:
    try:
        info = types.type_info(annotation)
    except TypeError:  # dagwire reads types that msgspec cannot describe, such as `str | date`.
        return {}
    return _schema(info, (params,))


def _is_naive(default: object) -> bool:
    return isinstance(default, str) and datetime.fromisoformat(default).tzinfo is None


def _schema(info: types.Type, enclosing: tuple[type, ...]) -> Json:
    schema = _shape(info, enclosing)
    for attribute, keyword in _CONSTRAINTS.get(type(info), {}).items():
        if (limit := getattr(info, attribute)) is not None:
            schema[keyword] = limit
    if len(enclosing) > 1 and schema.get("format") == "date-time":
        del schema["format"]  # No widget shows it, and it would refuse a naive value.
    return schema


def _shape(info: types.Type, enclosing: tuple[type, ...]) -> Json:
    if isinstance(info, types.Metadata):
        return {**_schema(info.type, enclosing), **to_builtins(info.extra_json_schema or {})}
    if isinstance(info, types.EnumType):
        if issubclass(info.cls, Flag):  # Any combination of its members is a value too.
            return {"type": "integer"}
        return _choice([member.value for member in info.cls])
    if isinstance(info, types.LiteralType):
        return _choice(list(info.values))
    if isinstance(info, types.UnionType):
        return _union([_schema(member, enclosing) for member in info.types])
    if isinstance(info, types.CollectionType):
        items = _schema(info.item_type, (*enclosing, list))
        # `examples` on an array is how the form is asked for a multiple choice.
        choices = {"examples": items["enum"]} if "enum" in items else {}
        return {"type": "array", "items": items, **choices}
    if isinstance(info, types.DictType):
        values = _schema(info.value_type, (*enclosing, dict))
        return {"type": "object", "additionalProperties": values}
    if isinstance(info, _RECORDS):
        return _record(info, enclosing)
    if isinstance(info, types.CustomType) and issubclass(info.cls, PurePath):
        return {"type": "string"}
    return dict(_SIMPLE.get(type(info), {}))


def _choice(values: list[Any]) -> Json:
    return {"type": _one_or_several([_JSON_TYPES[type(value)] for value in values]), "enum": values}


def _union(members: list[Json]) -> Json:
    if not all("type" in member for member in members):
        return {}
    kinds = [kind for member in members for kind in _listed(member["type"])]
    present = [member for member in members if member["type"] != "null"]
    # Keep a member's keywords only if it is the only member, as those of several could contradict
    # each other.
    schema = dict(present[0]) if len(present) == 1 else {}
    if all("enum" in member for member in present):
        values = [value for member in present for value in member["enum"]]
        schema["enum"] = values + ([None] if "null" in kinds and None not in values else [])
    return {**schema, "type": _one_or_several(kinds)}


def _record(
    info: types.DataclassType | types.TypedDictType | types.StructType, enclosing: tuple[type, ...]
) -> Json:
    if isinstance(info, types.StructType) and info.array_like:
        return {"type": "array"}
    if info.cls in enclosing:
        return {"type": "object"}
    inside = (*enclosing, info.cls)
    return {
        "type": "object",
        "properties": {field.encode_name: _schema(field.type, inside) for field in info.fields},
        "required": [field.encode_name for field in info.fields if field.required],
    }


def _listed(kind: str | list[str]) -> list[str]:
    return [kind] if isinstance(kind, str) else kind


def _one_or_several(kinds: list[str]) -> str | list[str]:
    distinct = list(dict.fromkeys(kinds))
    return distinct[0] if len(distinct) == 1 else distinct
