"""pydantic models to plain JSON and back, by alias. pydantic itself is never imported."""

from __future__ import annotations

from decimal import Decimal
from functools import cache, partial
from math import isfinite
from typing import Any

import msgspec

from dagwire._values.containers import in_stable_order
from dagwire._values.encoders import encode_any
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.types import is_pydantic_model, mentioned


def dump(cls: Any, model: Any) -> Any:
    to_python = partial(cls.__pydantic_serializer__.to_python, by_alias=True, round_trip=True)
    objects = to_python(model, warnings=False)
    try:
        plain = to_python(
            model, mode="json", warnings="error", fallback=partial(encode_any, depth=0)
        )
    except ValueError as error:
        raise ValueMismatchError(str(error)) from None
    return _repaired(objects, plain)


def load(cls: Any, plain: Any) -> Any:
    if not _has_one_way_aliases(cls):
        return cls.model_validate_json(msgspec.json.encode(plain))
    return cls.model_validate_json(msgspec.json.encode(_by_name(cls, plain)), by_name=True)


def _models_in(annotation: Any) -> list[Any]:
    return [cls for cls in mentioned(annotation) if is_pydantic_model(cls)]


@cache
def _has_one_way_aliases(cls: Any) -> bool:
    """Whether the model, or one inside it, writes a key that it would not read."""
    models = [cls]
    for model in models:
        for field in model.model_fields.values():
            if field.serialization_alias != field.validation_alias:
                return True
            models.extend(set(_models_in(field.annotation)) - set(models))
    return False


def _by_name(annotation: Any, plain: Any) -> Any:
    if isinstance(plain, list):
        return [_by_name(annotation, item) for item in plain]
    if not isinstance(plain, dict) or not (models := _models_in(annotation)):
        return plain
    if dict in mentioned(annotation):
        (model, *_) = models
        return {key: _by_name(model, inner) for key, inner in plain.items()}
    fields = {
        field.serialization_alias or name: (name, field.annotation)
        for model in models
        for name, field in model.model_fields.items()
    }
    named = ((fields.get(key, (key, Any)), inner) for key, inner in plain.items())
    return {name: _by_name(kind, inner) for (name, kind), inner in named}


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
