"""pydantic's own JSON for a model, by alias. pydantic itself is never imported."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from itertools import cycle
from math import isfinite
from typing import Any, get_args

import msgspec

from dagwire._values.containers import in_stable_order
from dagwire._values.mismatch import ValueMismatchError, refusal
from dagwire._values.scalars import WrittenNumber
from dagwire._values.types import class_of, field_types, members


def dump(cls: Any, model: Any, fallback: Callable[[Any], Any]) -> Any:
    """Return the model's JSON. `fallback` gives that of a value which pydantic does not know."""
    to_python = partial(cls.__pydantic_serializer__.to_python, by_alias=True, round_trip=True)
    objects = None
    with suppress(ValueError, TypeError):  # A set of models cannot become a set of dicts.
        objects = to_python(model, warnings=False)
    try:
        plain = to_python(model, mode="json", warnings="error", fallback=fallback)
    except (ValueError, TypeError) as error:
        raise ValueMismatchError(str(error)) from None
    return _repaired(objects, plain)


def load(cls: Any, plain: Any) -> Any:
    """Return the model that pydantic's validation makes of `plain`."""
    by_name = {"by_name": True} if _has_one_way_aliases(cls) else {}
    text = msgspec.json.encode(_by_name(cls, plain) if by_name else plain, enc_hook=_digits)
    try:
        return cls.model_validate_json(text, **by_name)
    except (ValueError, TypeError) as error:
        raise refusal(error) from None


def _digits(number: WrittenNumber) -> float | str:
    """Return a number for pydantic: as text if a float would lose digits that a Decimal keeps."""
    return float(number) if Decimal(repr(float(number))) == Decimal(number.text) else number.text


@cache
def has_validators(cls: Any) -> bool:
    """Return whether validating the model, or anything inside it, runs Python code."""
    return any(
        str(schema.get("type")).startswith("function-")
        or schema.get("post_init")
        or schema.get("custom_init")
        for schema in _schemas(cls)
    )


@cache
def _has_one_way_aliases(cls: Any) -> bool:
    """Return whether the model, or anything inside it, writes a key that it would not read."""
    return any(
        schema.get("type") in ("model-field", "dataclass-field", "typed-dict-field")
        and schema.get("serialization_alias") != schema.get("validation_alias")
        for schema in _schemas(cls)
    )


def _schemas(cls: Any) -> Iterator[dict[str, Any]]:
    pending: list[Any] = [dict(cls.__pydantic_core_schema__)]
    for schema in pending:
        if isinstance(schema, dict):
            yield schema
            is_default = schema.get("type") == "default"
            pending.extend(v for key, v in schema.items() if not (is_default and key == "default"))
        elif isinstance(schema, list | tuple):
            pending.extend(schema)


def _by_name(annotation: Any, plain: Any) -> Any:
    """Return `plain` with each model's keys turned from their aliases into field names."""
    for kind in members(annotation):
        cls, arguments = class_of(kind), get_args(kind)
        if getattr(cls, "__pydantic_root_model__", False):
            plain = _by_name(field_types(cls)["root"], plain)
        elif isinstance(plain, list) and arguments:
            kinds = cycle(argument for argument in arguments if argument is not ...)
            plain = list(map(_by_name, kinds, plain))
        elif isinstance(plain, dict) and isinstance(cls, type):
            is_mapping = issubclass(cls, Mapping) and len(arguments) == 2
            types: dict[Any, Any] = (
                dict.fromkeys(plain, arguments[1]) if is_mapping else field_types(kind)
            )
            fields: dict[str, Any] = getattr(cls, "model_fields", {})
            names: dict[Any, str] = {
                field.serialization_alias or name: name for name, field in fields.items()
            }
            named = {names.get(key, key): inner for key, inner in plain.items()}
            plain = {name: _by_name(types.get(name, Any), inner) for name, inner in named.items()}
    return plain


def _repaired(objects: Any, plain: Any) -> Any:
    """Undo what pydantic's JSON hides: NaN as null, secrets as asterisks, sets in hash order."""
    if isinstance(objects, float | Decimal) and not isfinite(objects):
        return objects  # The caller's own check refuses it, with its path.
    if hasattr(objects, "get_secret_value"):
        raise ValueMismatchError("a secret cannot cross an edge; keep it in a Connection")
    if isinstance(plain, dict) and isinstance(objects, dict) and len(plain) == len(objects):
        pairs = zip(plain.items(), objects.values(), strict=True)
        return {key: _repaired(inner, value) for (key, value), inner in pairs}
    if isinstance(plain, list) and isinstance(objects, set | frozenset):
        return in_stable_order(plain)
    if isinstance(plain, list) and isinstance(objects, list | tuple) and len(plain) == len(objects):
        return list(map(_repaired, objects, plain))
    return plain
