"""Classes that msgspec does not know: paths, pydantic models and registered ones."""

from __future__ import annotations

import sys
from collections.abc import Callable
from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple

import msgspec

from dagwire._values.containers import in_stable_order
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.types import class_of, is_pydantic_model


class Conversion(NamedTuple):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    module: str | None = None
    """Where `register_codec` was called."""


REGISTERED: dict[type, Conversion] = {}


def conversion_for(cls: Any) -> Conversion | None:
    cls = class_of(cls)
    if cls in REGISTERED:
        return REGISTERED[cls]
    if is_pydantic_model(cls):
        return Conversion(
            lambda model: _dump_model(cls, model),
            lambda plain: cls.model_validate_json(msgspec.json.encode(plain)),
        )
    # Not imported here: a task that has no paths should not wait for pathlib.
    pathlib = sys.modules.get("pathlib")
    if pathlib and isinstance(cls, type) and issubclass(cls, pathlib.PurePath):
        return Conversion(str, cls)
    return None


def decode_custom(cls: Any, plain: Any) -> Any:
    conversion = conversion_for(cls)
    return plain if conversion is None else conversion.decode(plain)


def _dump_model(cls: Any, model: Any) -> Any:
    dump = cls.__pydantic_serializer__.to_python
    objects = dump(model, by_alias=True, round_trip=True, warnings=False)
    try:
        plain = dump(model, mode="json", by_alias=True, round_trip=True, warnings="error")
    except ValueError as error:
        raise ValueMismatchError(str(error)) from None
    return _repaired(objects, plain)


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
