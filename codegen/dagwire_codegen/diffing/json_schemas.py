"""Makes and checks values for the JSON schema of an Airflow `Param`."""

from __future__ import annotations

from typing import Any

from dagwire._serialization.encoding import Json

_MAX_REASON = 200
_OF_EVERY_TYPE: list[Any] = [
    *("text", "", "Any text? é 1", "x" * 5000),
    *(1, 0, -1, 2**63 - 1, -(2**63), 1.5, -1.5, True, False, None),
    *([], ["text"], [1], {}),
]
# jsonschema checks some formats only if another package is installed, so it cannot sort these out.
_BY_FORMAT = {
    "date": "2020-01-02",
    "date-time": "2020-01-02T03:04:05+00:00",
    "time": "03:04:05",
    "duration": "PT90S",
    "uuid": "abcdef12-3456-4789-8bcd-ef1234567890",
    "email": "a@example.com",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


def complaint(schema: Json, value: Any) -> tuple[str, str] | None:
    """Return the path and the reason if Airflow would refuse the value, and otherwise None."""
    import jsonschema  # It is slow to load, and most comparisons have no changed param.

    checker = jsonschema.validators.validator_for(schema)
    errors = checker(schema, format_checker=jsonschema.FormatChecker()).iter_errors(value)
    try:
        error = jsonschema.exceptions.best_match(errors)
    except Exception:  # Airflow stores any schema, such as `type="str"`, and then fails on it.
        return "", "the param's JSON schema is not valid"
    if error is None:
        return None
    path = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in error.absolute_path)
    # The message starts with the value, which may be long.
    return path, error.message[-_MAX_REASON:]


def values_to_try(schema: Json) -> list[Any]:
    """Return values that the schema allows. One that names no type gives only its default."""
    return [value for value in _candidates(schema) if not complaint(schema, value)]


def _candidates(schema: Any) -> list[Any]:
    if not isinstance(schema, dict):
        return []
    values = [schema[key] for key in ("default", "const") if key in schema]
    values += [*schema.get("enum", ()), *schema.get("examples", ())]
    for member in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        values += _candidates(member)
    if "type" not in schema:
        return values
    if schema.get("format") in _BY_FORMAT:
        return [*values, _BY_FORMAT[schema["format"]], None]
    values += _OF_EVERY_TYPE
    values += [schema[key] + step for key in _BOUNDS if key in schema for step in (0, 1, -1)]
    values += ["x" * min(schema[key], 5000) for key in ("minLength", "maxLength") if key in schema]
    lengths = {1, schema.get("minItems", 1), min(schema.get("maxItems", 130), 130)}
    values += [[item] * n for item in _candidates(schema.get("items")) for n in sorted(lengths)]
    fields = {name: _candidates(own) for name, own in schema.get("properties", {}).items()}
    usual = {
        name: value
        for name in schema.get("required", ())
        for value in values_to_try(schema.get("properties", {}).get(name, {}))[:1]
    }
    return values + [usual | {name: value} for name, own in fields.items() for value in own]
