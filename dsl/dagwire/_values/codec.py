"""Encodes values as JSON and decodes them again, by their declared type."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from dagwire._values import form
from dagwire._values.custom import REGISTERED, Conversion
from dagwire._values.exact_copy import Traits
from dagwire._values.form import Sending, Subclasses
from dagwire._values.forms import ANY, FormBuilder
from dagwire._values.mismatch import UnsupportedTypeError, ValueMismatchError
from dagwire._values.notes import plain_copy, without_notes
from dagwire._values.scalars import WrittenNumber, converted
from dagwire._values.tables.reference import references_in
from dagwire._values.types import Encoded, members, mentioned

__all__ = [
    "Codec",
    "Encoded",
    "UnsupportedTypeError",
    "ValueMismatchError",
    "codec_for",
    "convert",
    "register_codec",
    "to_json",
]

T = TypeVar("T")

_TEXT_DECODER = msgspec.json.Decoder(float_hook=WrittenNumber)


class Codec:
    """Encodes and decodes the values of one declared type."""

    def __init__(self, annotation: Any) -> None:
        self._type = annotation
        builder = FormBuilder()
        self._form = builder.build(annotation)
        self.traits = Traits(builder.has_key_order, builder.hides_changes)
        self.stored_kinds = builder.stored_kinds
        self.needs_store = bool(builder.stored_kinds)
        """Whether the type names a table, an array or a File, at any depth."""

    def encode(self, value: object, *, widens: bool = False) -> Any:
        """Return JSON, with notes where it needs them, that `decode` turns back into `value`.

        Raises ValueMismatchError, with the path, for a part that does not fit or would change.
        """
        return self._encode(value, Sending(widens=widens))

    def encode_with_classes(self, value: object) -> Any:
        """Encode a value, and keep the class of a subclass of a scalar or a sequence too."""
        return self._encode(value, Sending(subclasses="keep"))

    def encode_set_fields(self, value: object) -> Any:
        """Encode a value, and leave out the fields that a pydantic model has unset."""
        return self._encode(value, Sending(omits_unset=True))

    def encode_result(self, value: object) -> Any:
        """Encode a task's result with its classes, for an XCom that must stay plain JSON.

        Only an exact copy can name a scalar's class. If no reader asks for one, it is refused.
        """
        subclasses: Subclasses = "keep" if self.traits.hides_changes else "refuse"
        return self._encode(value, Sending(subclasses=subclasses))

    def _encode(self, value: object, sending: Sending) -> Any:
        encoded = self._form.encode(value, sending, 0)
        try:
            size = len(msgspec.json.encode(encoded))
        except UnicodeEncodeError:
            raise _surrogate_in(plain_copy(encoded)) from None
        if size > form.MAX_VALUE_BYTES:
            raise form.too_large()
        return encoded

    def decode(self, encoded: Any) -> Any:
        """Return a new value from what `encode` gave, or from plain JSON that came from outside."""
        try:
            return self._form.decode(encoded)
        except RecursionError:
            raise ValueMismatchError("it is nested too deeply") from None

    def decode_undeclared(self, encoded: Any) -> Any:
        """Decode a value whose sender declared no type, as it would cross an edge of this type.

        So an enum stays one under `str`. What does not fit is read from its JSON: a dict, say, as
        a record, or a record whose class has been renamed since.
        """
        if not any(references_in(encoded)):  # A table would be read, and then written again.
            with suppress(ValueMismatchError, RecursionError):
                return self.decode(self.encode_with_classes(ANY.decode(encoded)))
        return self.decode(encoded)

    def from_text(self, text: str) -> Any:
        """Read a Variable or a command-line value: as text if the type takes it, else as JSON."""
        with suppress(ValueMismatchError):
            return self.decode(text)
        # Lax decoding reads "True", but it would also take a number for a date.
        if all(kind in (bool, int, float, type(None)) for kind in members(self._type)):
            return converted(text.strip(), self._type, strict=False)
        try:
            plain = plain_copy(_TEXT_DECODER.decode(text))
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            plain = text
        return self.decode(plain)


def _surrogate_in(plain: Any) -> ValueMismatchError:
    parts = enumerate(plain) if isinstance(plain, list) else ()
    for key, part in plain.items() if isinstance(plain, dict) else parts:
        try:
            msgspec.json.encode(part)
        except UnicodeEncodeError:
            return _surrogate_in(part).inside(f"[{key!r}]")
    return ValueMismatchError("text with a lone surrogate cannot be stored")


_codecs: dict[Any, Codec] = {}


def codec_for(annotation: Any) -> Codec:
    """Return the Codec of a type. Raises UnsupportedTypeError, saying why there is none."""
    try:
        codec = _codecs.get(annotation)
    except TypeError:  # Annotated with something unhashable.
        return Codec(annotation)
    if codec is None:
        codec = _codecs[annotation] = Codec(annotation)
    return codec


def to_json(value: object, annotation: Any = Any) -> Any:
    """Return a value as plain JSON with no notes, for a reader that is not dagwire."""
    return without_notes(codec_for(annotation).encode(value))


def convert(encoded: Any, source: Any, target: Any) -> Any:
    """Return a value that was encoded as `source`, encoded as the wider type `target`."""
    value = codec_for(source).decode(encoded)
    try:
        return codec_for(target).encode(value, widens=True)
    except ValueMismatchError:
        if Any not in mentioned(source):
            raise
    return encoded  # Where the sender declared Any, the JSON is for the receiver's type to read.


def register_codec(cls: type[T], encode: Callable[[T], Any], decode: Callable[[Any], T]) -> None:
    """Let `cls` cross edges: `encode` gives any supported value, and `decode` gets it as JSON."""
    if not isinstance(msgspec.inspect.type_info(cls), msgspec.inspect.CustomType):
        raise TypeError(f"{cls.__name__} already has a JSON form, which a codec cannot replace")
    REGISTERED[cls] = Conversion(encode, decode)
    _codecs.clear()
    ANY.forget_classes()
