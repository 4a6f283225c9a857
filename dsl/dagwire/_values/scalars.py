"""The forms of values that hold no others."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from math import isfinite
from typing import Any, Literal
from uuid import UUID

from msgspec import ValidationError, convert, to_builtins

from dagwire._values.form import Form, Sending
from dagwire._values.mismatch import ValueMismatchError, expected, expected_json, refusal
from dagwire._values.notes import split_note, with_note
from dagwire._values.subclasses import in_its_class, with_class
from dagwire._values.types import type_name
from dagwire._values.zones import in_noted_zone, zone_note

# What msgpack, and so Airflow's supervisor, can carry.
MIN_INT, MAX_INT = -(2**63), 2**64 - 1


class WrittenNumber(float):
    """A number from JSON text. It keeps its digits, in case a Decimal is wanted."""

    def __init__(self, text: str) -> None:
        self.text = text


def from_numpy(value: Any) -> Any:
    """Return a numpy scalar as the Python one, and anything else as it is."""
    if type(value).__module__ != "numpy" or type(value).__name__ == "ndarray":
        return value
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("m", "M") and value.item() is None:
        raise ValueMismatchError("NaT cannot be stored as JSON")
    if kind in ("m", "M") and isinstance(value.item(), int):  # Nanoseconds come out as an int.
        rounded = value.astype(f"{kind}8[us]")
        if rounded != value:
            raise _has_nanoseconds()
        value = rounded
    return value.item() if kind else value


def instance_of(cls: Any, name: str, value: Any) -> Any:
    """Return `value`, or the Python scalar for a numpy one, if it is an instance of `cls`."""
    value = from_numpy(value)
    if not isinstance(value, cls):
        raise expected(name, value)
    return value


def converted(plain: Any, annotation: Any, *, strict: bool = True) -> Any:
    """Return what msgspec makes of one JSON value."""
    try:
        return convert(
            float(plain) if type(plain) is WrittenNumber else plain, annotation, strict=strict
        )
    except ValidationError as error:
        raise refusal(error) from None


class ScalarForm(Form):
    """A type that msgspec reads from one JSON scalar, and that `write` turns into one."""

    def __init__(self, cls: type, json_kind: type, write: Callable[[Any], Any]) -> None:
        self.name, self.classes, self.json_kinds = type_name(cls), (cls,), (json_kind,)
        self.reads_as_is = cls if cls in (bool, int, float, str) else None
        self._cls, self._write = cls, write

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is self._cls:
            return self._write(value)
        plain = self._write(instance_of(self.classes, self.name, value))
        return with_class(plain, value, self._cls, sending)

    def decode(self, encoded: Any) -> Any:
        return in_its_class(converted(split_note(encoded)[0], self._cls), encoded)


class _Int(ScalarForm):
    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is not int:
            plain = self.encode(int(instance_of(int, "int", value)), sending, depth)
            return with_class(plain, value, int, sending)
        if MIN_INT <= value <= MAX_INT:
            return value
        raise ValueMismatchError("an integer beyond 64 bits cannot be stored as JSON")


class _Float(ScalarForm):
    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is not float:
            number = instance_of((float, int), "float", value)
            is_whole = isinstance(number, int)
            plain = float(INT.encode(int(number), sending, depth) if is_whole else number)
            if is_whole and plain != number:
                raise ValueMismatchError("this integer has too many digits for a float")
            return with_class(self.encode(plain, sending, depth), value, float, sending)
        if isfinite(value):
            return value
        raise _not_finite(value != value)

    def decode(self, encoded: Any) -> Any:
        plain = split_note(encoded)[0]
        if isinstance(plain, bool) or not isinstance(plain, int | float):
            raise expected_json("float", plain)
        try:
            # jsonb returns a large float as an integer of any size.
            return in_its_class(float(plain), encoded)
        except OverflowError:
            raise ValueMismatchError("number out of range") from None


class _Text(ScalarForm):
    """Text, or bytes as base64: the scalars that can be large."""

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        is_exact = type(value) is self._cls
        if not is_exact:
            value = instance_of(str if self._cls is str else (bytes, bytearray), self.name, value)
        sending.spend(len(value))
        plain = self._write(value)
        return plain if is_exact else with_class(plain, value, self._cls, sending)


class _Datetime(ScalarForm):
    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is datetime and value.tzinfo in (None, UTC):
            return to_builtins(value)
        value = instance_of(datetime, "datetime", value)
        if value != value:  # pandas.NaT
            raise expected("datetime", value)
        if getattr(value, "nanosecond", 0):
            raise _has_nanoseconds()
        offset = value.utcoffset()
        zone = None if offset is None else timezone(offset)
        moment = datetime.combine(datetime.date(value), datetime.time(value), zone)
        # RFC 3339 offsets stop at minutes, and rounding one would move the instant.
        text = to_builtins(moment.astimezone(UTC) if offset and offset.seconds % 60 else moment)
        return with_class(with_note(text, zone_note(value)), value, datetime, sending)

    def decode(self, encoded: Any) -> Any:
        text, note = split_note(encoded)
        moment = converted(text, datetime)
        return in_noted_zone(moment, note) if "zone" in note else moment


class _Date(ScalarForm):
    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        value = instance_of(date, "date", value)
        if value != value:  # pandas.NaT
            raise expected("date", value)
        if isinstance(value, datetime) and not sending.widens:
            message = "expected date, got a datetime, which would lose its time; call .date() on it"
            raise ValueMismatchError(message, wrong_type=True)
        return with_class(date.isoformat(value), value, date, sending)


class _Decimal(ScalarForm):
    def decode(self, encoded: Any) -> Any:
        return super().decode(encoded.text if type(encoded) is WrittenNumber else encoded)


class LiteralForm(Form):
    """A `Literal` of text, integers, booleans and None."""

    def __init__(self, values: Sequence[object]) -> None:
        self.name = " | ".join(map(repr, values))
        self.classes = self.json_kinds = tuple({type(value): None for value in values})
        self._values = values
        self._allowed = {(type(value), value) for value in values}

    def _allows(self, value: object) -> bool:
        return isinstance(value, int | str | None) and (type(value), value) in self._allowed

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        value = from_numpy(value)
        if not self._allows(value):
            raise expected(f"one of {', '.join(map(repr, self._values))}", value)
        return value

    def decode(self, encoded: Any) -> Any:
        plain = split_note(encoded)[0]
        if self._allows(plain):
            return plain
        # This raises msgspec's error, which is the clearest.
        converted(plain, Literal[tuple(self._values)])
        raise expected_json(self.name, plain)


def as_duration(value: object) -> timedelta | None:
    """Return a plain timedelta for one of any subclass, or for ISO-8601 text. Otherwise None."""
    if isinstance(value, str):
        weeks = re.fullmatch(r"P([0-9]{1,6})W", value)  # ISO 8601, but unknown to msgspec.
        with suppress(ValueError, ValidationError):  # Not a ValueError in older msgspec.
            return convert(f"P{int(weeks[1]) * 7}D" if weeks else value, timedelta)
    return timedelta.__add__(timedelta(0), value) if isinstance(value, timedelta) else None


def _duration_text(value: timedelta) -> Any:
    if getattr(value, "nanoseconds", 0):
        raise _has_nanoseconds()
    # pendulum's Interval counts months too, but it is an exact length of time.
    if type(value).__name__ == "Duration" and any(
        getattr(value, n, 0) for n in ("months", "years")
    ):
        raise ValueMismatchError("months and years have no fixed length; give the duration in days")
    return to_builtins(as_duration(value))


def _time_text(value: time) -> str:
    if value.tzinfo and value.utcoffset() is None:
        raise ValueMismatchError("a time with no date can keep an offset, but not a named zone")
    return time.isoformat(value)


def _decimal_text(value: Decimal) -> str:
    if not value.is_finite():
        raise _not_finite(value.is_nan())
    return str(value)


def _base64(value: bytes | bytearray) -> Any:
    return to_builtins(bytes(value))


def _not_finite(is_nan: bool) -> ValueMismatchError:
    return ValueMismatchError(f"{'NaN' if is_nan else 'infinity'} cannot be stored as JSON")


def _has_nanoseconds() -> ValueMismatchError:
    return ValueMismatchError("nanoseconds would be lost; round the value to microseconds")


NONE = ScalarForm(type(None), type(None), lambda value: None)
INT, FLOAT, STR = _Int(int, int, int), _Float(float, float, float), _Text(str, str, str.__str__)

# A subclass comes before its base: a bool is an int, and a datetime is a date.
SCALARS: dict[type, Form] = {
    form.classes[0]: form
    for form in (
        NONE,
        ScalarForm(bool, bool, bool),
        INT,
        FLOAT,
        STR,
        _Text(bytes, str, _base64),
        _Text(bytearray, str, _base64),
        _Datetime(datetime, str, str),
        _Date(date, str, str),
        ScalarForm(time, str, _time_text),
        ScalarForm(timedelta, str, _duration_text),
        _Decimal(Decimal, str, _decimal_text),
        ScalarForm(UUID, str, str),
    )
}
