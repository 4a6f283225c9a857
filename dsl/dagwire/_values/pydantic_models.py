"""pydantic models to plain JSON and back, by alias. pydantic itself is never imported."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from functools import cache, partial
from itertools import cycle
from math import isfinite
from typing import Any, get_args

import msgspec

from dagwire._values.containers import in_stable_order
from dagwire._values.encoders import encode_any
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.types import class_of, field_types, members


def dump(cls: Any, model: Any) -> Any:
    to_python = partial(cls.__pydantic_serializer__.to_python, by_alias=True, round_trip=True)
    objects = to_python(model, warnings=False)
    try:
        plain = to_python(
            model, mode="json", warnings="error", fallback=partial(encode_any, depth=0)
        )
    except (ValueError, TypeError) as error:
        raise ValueMismatchError(str(error)) from None
    plain = _repaired(objects, plain)
    if _has_one_way_aliases(cls):
        arrived = to_python(load(cls, plain), mode="json", warnings=False)
        if _repaired(objects, arrived) != plain:
            raise ValueMismatchError(f"{cls.__name__} cannot read back what its aliases write")
    return plain


def load(cls: Any, plain: Any) -> Any:
    if not _has_one_way_aliases(cls):
        return cls.model_validate_json(msgspec.json.encode(plain))
    return cls.model_validate_json(msgspec.json.encode(_by_name(cls, plain)), by_name=True)


@cache
def _has_one_way_aliases(cls: Any) -> bool:
    """Whether the model, or anything inside it, writes a key that it would not read."""
    pending = [cls.__pydantic_core_schema__]
    for schema in pending:
        if isinstance(schema, dict):
            is_field = schema.get("type") in ("model-field", "dataclass-field", "typed-dict-field")
            if is_field and schema.get("serialization_alias") != schema.get("validation_alias"):
                return True
            pending.extend(inner for key, inner in schema.items() if key != "default")
        elif isinstance(schema, list):
            pending.extend(schema)
    return False


def _by_name(annotation: Any, plain: Any) -> Any:
    """`plain` with each model's keys turned from their aliases into field names."""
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
