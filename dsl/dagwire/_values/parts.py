"""The type of one part of a value."""

from __future__ import annotations

import typing
from collections import abc
from typing import Any, get_args

from dagwire._problems import did_you_mean
from dagwire._values.assignable import assignable, element_types
from dagwire._values.tables.column_types import marked_fields
from dagwire._values.types import (
    admits_none,
    bare,
    class_of,
    is_anything,
    is_typed_dict,
    members,
    type_name,
)


class NoSuchPartError(Exception):
    """A type has no such field or item. `fix` says what to write instead."""

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.fix = fix


def part_type(whole: Any, key: Any, *, is_attribute: bool) -> Any:
    """Return the type of one field or item of `whole`. Raises NoSuchPartError."""
    if is_anything(whole):
        return Any
    if admits_none(whole):
        raise NoSuchPartError(
            f"{type_name(whole)} may be None, which has no parts",
            "pass the whole value, and handle None in the task",
        )
    find = _attribute_type if is_attribute else _item_type
    first, *others = [find(member, key) for member in members(whole)]
    return typing.Union[first, *others] if others else first


def _attribute_type(whole: Any, name: str) -> Any:
    cls = class_of(whole)
    if is_typed_dict(cls) or cls in (dict, abc.Mapping):
        raise NoSuchPartError(f"{type_name(whole)} has keys, not fields", f"write [{name!r}]")
    fields = marked_fields(whole) if isinstance(cls, type) else {}
    if name in fields:
        return fields[name]
    attribute = getattr(cls, name, None)
    getter = getattr(attribute, "fget", None) or getattr(attribute, "func", None)
    if hasattr(getter, "__code__"):
        return typing.get_type_hints(getter).get("return", Any)
    if attribute is None or callable(attribute):
        raise _no_field(whole, name, fields)
    return Any


def _item_type(whole: Any, key: Any) -> Any:
    cls = class_of(whole)
    if is_typed_dict(cls):
        fields = marked_fields(whole)
        if not isinstance(key, str) or key not in fields:
            raise _no_field(whole, key, fields)
        return fields[key]
    if isinstance(cls, type) and issubclass(cls, abc.Mapping):
        keys, values = get_args(bare(whole)) or (Any, Any)
        if assignable(type(key), keys) or assignable(typing.Literal[key], keys):
            return values
    elif isinstance(cls, type) and issubclass(cls, abc.Sequence) and isinstance(key, int | slice):
        return _sequence_item_type(whole, key)
    raise NoSuchPartError(f"{type_name(whole)} cannot be indexed with {key!r}")


def _sequence_item_type(whole: Any, key: int | slice) -> Any:
    cls = class_of(whole)
    if cls is str:
        return str
    elements = element_types(whole)
    if not issubclass(cls, tuple) or whole is tuple or ... in get_args(bare(whole)):
        return whole if isinstance(key, slice) else elements[0]
    if isinstance(key, slice):
        return tuple.__class_getitem__(elements[key])
    if not -len(elements) <= key < len(elements):
        raise NoSuchPartError(f"{type_name(whole)} has no item {key}")
    return elements[key]


def _no_field(whole: Any, name: object, fields: dict[str, Any]) -> NoSuchPartError:
    listed = f"its fields are {', '.join(fields)}" if fields else None
    return NoSuchPartError(
        f"{type_name(whole)} has no field {name!r}", did_you_mean(name, fields) or listed
    )
