"""Forms that add one rule to another form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec

from dagwire._values.containers import DictForm, SequenceForm
from dagwire._values.form import Form, Sending, deeper
from dagwire._values.mismatch import UnsupportedTypeError, ValueMismatchError
from dagwire._values.notes import split_note, with_note, without_notes
from dagwire._values.scalars import SCALARS, converted


class ConstrainedForm(Form):
    """A type with the limits of a `msgspec.Meta`, such as `Annotated[int, Meta(gt=0)]`."""

    def __init__(self, inner: Form, limits: Sequence[msgspec.Meta]) -> None:
        self.name, self.classes, self.json_kinds = inner.name, inner.classes, inner.json_kinds
        self._inner = inner
        own = inner.classes[0]
        self._is_scalar = own in SCALARS
        shape = own if self._is_scalar else dict if issubclass(own, Mapping) else list
        self._annotation = Annotated[(shape, *limits)]
        try:
            msgspec.json.Decoder(self._annotation)
        except (TypeError, ValueError) as error:
            raise UnsupportedTypeError(str(error)) from None

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        return self._checked(self._inner.encode(value, sending, depth))

    def decode(self, encoded: Any) -> Any:
        value = self._inner.decode(encoded)
        self._checked(encoded)
        return value

    def _checked(self, encoded: Any) -> Any:
        if self._is_scalar or isinstance(self._inner, SequenceForm | DictForm):
            converted(split_note(encoded)[0], self._annotation)
        return encoded


class LenientForm(Form):
    """A field that may hold a value of another type than it declares, which a note then says."""

    def __init__(self, declared: Form, any_form: Form) -> None:
        self.name, self.reads_as_is = declared.name, declared.reads_as_is
        self._declared, self._any = declared, any_form

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        bytes_left = sending.bytes_left
        try:
            return self._declared.encode(value, sending, depth)
        except ValueMismatchError as error:
            if not error.wrong_type:
                raise
        sending.bytes_left = bytes_left
        return with_note(self._any.encode(value, sending, depth), {"undeclared": True})

    def decode(self, encoded: Any) -> Any:
        is_undeclared = type(encoded) is dict and "undeclared" in split_note(encoded)[1]
        return (self._any if is_undeclared else self._declared).decode(encoded)


class EncodedForm(Form):
    """A value that is encoded already, and passes through with its notes."""

    name = "Encoded"

    def __init__(self, any_form: Form) -> None:
        self._any = any_form

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is list:
            return [self.encode(item, sending, depth) for item in value]
        if type(value) is dict and all(type(key) is str for key in value):
            return {key: self.encode(item, sending, depth) for key, item in value.items()}
        return without_notes(self._any.encode(value, sending, deeper(depth)))

    def decode(self, encoded: Any) -> Any:
        return msgspec.to_builtins(encoded)
