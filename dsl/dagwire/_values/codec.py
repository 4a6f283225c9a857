"""Values to plain JSON and back, by declared type."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from dagwire._gc import collector_paused
from dagwire._values.custom import REGISTERED, Conversion, decode_custom
from dagwire._values.encoders import EncoderBuilder, encoder_for_class
from dagwire._values.mismatch import UnsupportedTypeError, ValueMismatchError
from dagwire._values.restoring import restore
from dagwire._values.types import members

__all__ = ["Codec", "UnsupportedTypeError", "ValueMismatchError", "codec_for", "register_codec"]

T = TypeVar("T")

MAX_VALUE_BYTES = 256 * 2**20


class Codec:
    def __init__(self, annotation: Any) -> None:
        self._type = annotation
        builder = EncoderBuilder()
        try:
            msgspec.json.Decoder(annotation)  # Refuses unions that type_info describes happily.
            self._encode = builder.build(msgspec.inspect.type_info(annotation))
        except UnsupportedTypeError:
            raise
        except RecursionError:
            raise UnsupportedTypeError(
                "the alias refers to itself", "for any JSON, use Any"
            ) from None
        except (TypeError, NameError, ValueError) as error:
            if isinstance(error, NameError) or "ForwardRef" in str(error):
                fix = "import every name in it at run time; for any JSON, use Any"
                raise UnsupportedTypeError(str(error), fix) from None
            raise UnsupportedTypeError(str(error)) from None
        self._shares_input = builder.shares_input
        self._has_post_init = builder.has_post_init
        self._has_constraints = builder.has_constraints

    def encode(self, value: object) -> Any:
        """Plain JSON, or ValueMismatchError with the path to what does not fit."""
        with collector_paused():
            plain = self._encode(value, 0)
        try:
            size = len(msgspec.json.encode(plain))
        except UnicodeEncodeError:
            raise ValueMismatchError("text with a lone surrogate cannot be stored") from None
        if size > MAX_VALUE_BYTES:
            raise ValueMismatchError(
                f"{size >> 20} MiB of JSON is over the limit of {MAX_VALUE_BYTES >> 20} MiB; "
                "write the data to storage and pass its path"
            )
        if self._has_constraints:
            self.decode(plain)
        return plain

    def decode(self, plain: Any, *, strict: bool = True) -> Any:
        try:
            if self._shares_input and isinstance(plain, list | dict):
                plain = msgspec.to_builtins(plain)
            with collector_paused():
                value = msgspec.convert(
                    plain, self._type, strict=strict, str_keys=True, dec_hook=decode_custom
                )
        except (msgspec.ValidationError, RecursionError) as error:
            what = str(error).replace(" - at ", " at ")
            raise ValueMismatchError(what[:1].lower() + what[1:]) from None
        if self._has_post_init:
            restore(value, plain, lambda annotation, stored: codec_for(annotation).decode(stored))
        return value

    def from_text(self, text: str) -> Any:
        """A Variable or a command-line value: the text itself if the type takes that, else JSON."""
        with suppress(ValueMismatchError):
            return self.decode(text)
        # Lax decoding reads "True", but it would also take a number for a date.
        if all(kind in (bool, int, float, type(None)) for kind in members(self._type)):
            return self.decode(text.strip(), strict=False)
        try:
            plain = msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            plain = text
        return self.decode(plain)


_codecs: dict[Hashable, Codec] = {}


def codec_for(annotation: Any) -> Codec:
    """Raises UnsupportedTypeError, saying why."""
    try:
        codec = _codecs.get(annotation)
    except TypeError:  # Annotated with something unhashable.
        return Codec(annotation)
    if codec is None:
        codec = _codecs[annotation] = Codec(annotation)
    return codec


def register_codec(cls: type[T], encode: Callable[[T], Any], decode: Callable[[Any], T]) -> None:
    """Let `cls` cross edges: `encode` gives any supported value, and `decode` gets it as JSON."""
    if not isinstance(msgspec.inspect.type_info(cls), msgspec.inspect.CustomType):
        raise TypeError(f"{cls.__name__} already has a JSON form, which a codec cannot replace")
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    REGISTERED[cls] = Conversion(encode, decode, frame.f_globals.get("__name__"))
    _codecs.clear()
    encoder_for_class.cache_clear()
