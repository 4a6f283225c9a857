"""Undoing a second `__post_init__`.

Decoding runs it again, which is how it sets attributes that are not fields. But the fields already
hold its work: `self.cents *= 100`, or a fresh id, must not happen twice.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from dagwire._values.types import field_types, mentioned


def has_post_init(cls: Any) -> bool:
    is_dataclass = hasattr(cls, "__dataclass_fields__")
    return hasattr(cls, "__post_init__" if is_dataclass else "__attrs_post_init__")


def restore(value: Any, plain: Any, decode: Callable[[Any, Any], Any]) -> None:
    """Make the fields of every record in `value` what `plain`, from which it was decoded, says."""
    if isinstance(value, list | tuple) and isinstance(plain, list):
        for item, stored in zip(value, plain, strict=False):
            restore(item, stored, decode)
    elif isinstance(value, dict) and isinstance(plain, dict):
        by_name = value.keys() <= plain.keys()  # Or else its keys were converted from text.
        for key, stored in zip(
            value, map(plain.get, value) if by_name else plain.values(), strict=False
        ):
            restore(value[key], stored, decode)
    elif isinstance(plain, dict):
        cls: Any = type(value)
        rebuilt = has_post_init(cls)
        for name, annotation in _fields(cls).items():
            if name not in plain:
                continue
            if rebuilt and annotation is not None:
                object.__setattr__(value, name, decode(annotation, plain[name]))
            else:
                restore(getattr(value, name), plain[name], decode)


@cache
def _fields(cls: Any) -> dict[str, Any]:
    """A generic class's field has None for its type, which the instance does not know."""
    if not (hasattr(cls, "__dataclass_fields__") or hasattr(cls, "__attrs_attrs__")):
        return {}
    generic = bool(getattr(cls, "__parameters__", ()))
    return {
        name: None if generic and Any in mentioned(annotation) else annotation
        for name, annotation in field_types(cls).items()
    }
