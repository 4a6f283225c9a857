"""The forms of enums, and of classes that bring their own way to and from JSON."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from typing import Any

from msgspec import Struct

from dagwire._values.form import Form, Sending, deeper
from dagwire._values.mismatch import ValueMismatchError, refusal
from dagwire._values.notes import plain_copy, without_notes
from dagwire._values.scalars import converted, instance_of
from dagwire._values.types import type_name


class Conversion(Struct, frozen=True):
    """`encode` gives any supported value, and `decode` gets that value as plain JSON."""

    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


REGISTERED: dict[type, Conversion] = {}
"""What users have given to `register_codec`."""


class ConvertedForm(Form):
    """A class with a Conversion. The sender proves that the two functions give the value back."""

    def __init__(self, cls: Any, conversion: Conversion, any_form: Form) -> None:
        self.name, self.classes = type_name(cls), (cls,)
        self._conversion, self._any = conversion, any_form

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        simpler = self._conversion.encode(instance_of(self.classes, self.name, value))
        plain = without_notes(self._any.encode(simpler, sending, deeper(depth)))
        sending.prove(self, plain, value)
        return plain

    def decode(self, encoded: Any) -> Any:
        plain = self._any.decode(plain_copy(encoded))
        try:
            return self._conversion.decode(plain)
        except (ValueError, TypeError) as error:
            raise refusal(error) from None


class EnumForm(Form):
    """An Enum, stored as its value."""

    def __init__(self, cls: type[Enum], any_form: Form) -> None:
        self.name, self.classes = cls.__name__, (cls,)
        self._cls, self._any = cls, any_form
        kinds = {type(member.value) for member in cls}
        self._is_simple = kinds in ({str}, {int})
        if self._is_simple:
            self.json_kinds = tuple(kinds)

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        member = instance_of(self._cls, self.name, value)
        plain = without_notes(self._any.encode(member.value, sending, depth))
        if not self._is_simple:
            sending.prove(self, plain, member)
        return plain

    def decode(self, encoded: Any) -> Any:
        plain = without_notes(encoded)
        if self._is_simple:
            return converted(plain, self._cls)
        for member in self._cls:
            with suppress(ValueMismatchError):
                if without_notes(self._any.encode(member.value, Sending(), 0)) == plain:
                    return member
        raise ValueMismatchError(f"no member of {self.name} has this value")
