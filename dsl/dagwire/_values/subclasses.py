"""Encodes enums, booleans and subclasses where their base class is declared.

Such a value keeps its class, or its sender fails. The exceptions are the classes that well-known
libraries use in place of Python's own, such as a pendulum datetime or a driver's row.
"""

from __future__ import annotations

from contextlib import suppress
from decimal import Decimal
from enum import Enum
from typing import Any

from dagwire._values.class_names import class_named, name_of
from dagwire._values.form import Sending
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.notes import NOTE_KEY, split_note, with_note
from dagwire._values.sameness import attributes_of, is_kept

_BASES = (str, int, float, bytes, Decimal, list, tuple, set, frozenset)


def with_class(encoded: Any, value: object, base: Any, sending: Sending) -> Any:
    """Add the class of `value`, which was encoded as a `base`. Raises if it cannot arrive."""
    cls: Any = type(value)
    if cls is base or sending.subclasses == "widen" or not is_kept(cls):
        return encoded
    if not issubclass(cls, base) and base is float:  # An int where a float is declared.
        return encoded
    can_be_built = issubclass(cls, base) and base in _BASES
    if can_be_built and (isinstance(value, Enum) or not attributes_of(value)):
        if sending.subclasses == "keep":
            return with_note(encoded, {"type": name_of(base), "class": name_of(cls)})
    raise would_lose_class(value, base)


def would_lose_class(value: object, base: type) -> ValueMismatchError:
    """Return the error for a value that would arrive as a plain `base`."""
    name = type(value).__name__
    convert = "use its .value" if isinstance(value, Enum) else f"convert it to {base.__name__}"
    declare = "bool" if type(value) is bool else f"{name} (with register_codec() if it needs one)"
    declare = name if isinstance(value, Enum) or hasattr(value, "_fields") else declare
    message = f"this {name} would arrive as a plain {base.__name__}"
    return ValueMismatchError(f"{message}; declare {declare}, or {convert}")


def in_its_class(value: Any, encoded: Any) -> Any:
    """Return a decoded value as the class that its note names. None of the class's code runs."""
    if type(encoded) is not dict or NOTE_KEY not in encoded:
        return value
    name = split_note(encoded)[1].get("class")
    base: Any = type(value)
    cls: Any = class_named(name, base) if name and base in _BASES else base
    if cls is base or not issubclass(cls, base):
        return value
    with suppress(TypeError, ValueError):
        if issubclass(cls, Enum | bool):
            return cls(value)
        built = base.__new__(cls, value)
        if issubclass(cls, list | set):
            base.__init__(built, value)
        return built
    raise ValueMismatchError(f"this {base.__name__} is not a valid {cls.__name__}")
