"""Checking and encoding values that hold no others."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from math import isfinite
from typing import Any, TypeAlias
from uuid import UUID

from msgspec import ValidationError, convert, to_builtins
from msgspec import inspect as info

from dagwire._values.mismatch import ValueMismatchError, expected

Encoder: TypeAlias = Callable[[Any, int], Any]
"""Takes a value and its depth of nesting, and gives plain JSON."""

# What msgpack, and so Airflow's supervisor, can carry.
_MIN_INT, _MAX_INT = -(2**63), 2**64 - 1


def from_numpy(value: Any) -> Any:
    """A numpy scalar as the Python one; anything else as it is."""
    if type(value).__module__ != "numpy" or type(value).__name__ == "ndarray":
        return value
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("m", "M") and value.item() is None:
        raise ValueMismatchError("NaT cannot be stored as JSON")
    if kind in ("m", "M") and isinstance(value.item(), int):  # Nanoseconds come out as an int.
        value = value.astype(f"{kind}8[us]")
    return value.item() if kind else value


def instance_of(cls: Any, name: str, value: Any) -> Any:
    value = from_numpy(value)
    if not isinstance(value, cls):
        raise expected(name, value)
    return value


def encode_none(value: Any, depth: int) -> None:
    if value is not None:
        raise expected("None", value)


def encode_bool(value: Any, depth: int) -> Any:
    return value if value is True or value is False else instance_of(bool, "bool", value)


def encode_int(value: Any, depth: int) -> Any:
    if type(value) is not int:
        value = int(instance_of(int, "int", value))
    if _MIN_INT <= value <= _MAX_INT:
        return value
    raise ValueMismatchError("an integer beyond 64 bits cannot be stored as JSON")


def encode_float(value: Any, depth: int) -> Any:
    if type(value) is not float:
        value = instance_of((float, int), "float", value)
        value = float(encode_int(value, depth) if isinstance(value, int) else value)
    if isfinite(value):
        return value
    raise _not_finite(value != value)


def encode_str(value: Any, depth: int) -> Any:
    return value if type(value) is str else str.__str__(instance_of(str, "str", value))


def _encode_bytes(value: Any, depth: int) -> Any:
    return to_builtins(bytes(instance_of((bytes, bytearray), "bytes", value)))


def _encode_datetime(value: Any, depth: int) -> Any:
    if type(value) is datetime and value.tzinfo in (None, UTC):
        return to_builtins(value)
    value = instance_of(datetime, "datetime", value)
    if value != value:  # pandas.NaT
        raise expected("datetime", value)
    offset = value.utcoffset()
    zone = None if offset is None else timezone(offset)
    plain = datetime.combine(datetime.date(value), datetime.time(value), zone)
    # RFC 3339 offsets stop at minutes, and rounding one would move the instant.
    return to_builtins(plain.astimezone(UTC) if offset and offset.seconds % 60 else plain)


def _encode_date(value: Any, depth: int) -> Any:
    value = instance_of(date, "date", value)
    if value != value:  # pandas.NaT
        raise expected("date", value)
    return date.isoformat(value)


def _encode_time(value: Any, depth: int) -> Any:
    return time.isoformat(instance_of(time, "time", value))


def as_duration(value: object) -> timedelta | None:
    """A plain timedelta from one of any subclass, or from ISO-8601 text. Otherwise None."""
    if isinstance(value, str):
        weeks = re.fullmatch(r"P([0-9]{1,6})W", value)  # ISO 8601, but unknown to msgspec.
        with suppress(ValueError, ValidationError):  # Not a ValueError in older msgspec.
            return convert(f"P{int(weeks[1]) * 7}D" if weeks else value, timedelta)
    return timedelta.__add__(timedelta(0), value) if isinstance(value, timedelta) else None


def _encode_timedelta(value: Any, depth: int) -> Any:
    return to_builtins(as_duration(instance_of(timedelta, "timedelta", value)))


def _encode_decimal(value: Any, depth: int) -> Any:
    if not instance_of(Decimal, "Decimal", value).is_finite():
        raise _not_finite(value.is_nan())
    return str(value)


def _encode_uuid(value: Any, depth: int) -> Any:
    return str(instance_of(UUID, "UUID", value))


def _not_finite(is_nan: bool) -> ValueMismatchError:
    return ValueMismatchError(f"{'NaN' if is_nan else 'infinity'} cannot be stored as JSON")


# A subclass comes before its base: a bool is an int, and a datetime is a date.
SCALARS: tuple[tuple[type, type, Encoder], ...] = (
    (type(None), info.NoneType, encode_none),
    (bool, info.BoolType, encode_bool),
    (int, info.IntType, encode_int),
    (float, info.FloatType, encode_float),
    (str, info.StrType, encode_str),
    (bytes, info.BytesType, _encode_bytes),
    (bytearray, info.ByteArrayType, _encode_bytes),
    (datetime, info.DateTimeType, _encode_datetime),
    (date, info.DateType, _encode_date),
    (time, info.TimeType, _encode_time),
    (timedelta, info.TimeDeltaType, _encode_timedelta),
    (Decimal, info.DecimalType, _encode_decimal),
    (UUID, info.UUIDType, _encode_uuid),
)
