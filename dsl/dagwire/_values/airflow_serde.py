"""Airflow's own serialized form, which stock tasks push and triggers take.

Airflow puts whatever JSON cannot hold in an envelope that names its class. The receiver's declared
type says what to build, so the named class is never imported.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec

from dagwire._values.notes import with_note
from dagwire._values.zones import zone_name

_CLASS, _VERSION, _DATA = "__classname__", "__version__", "__data__"
_FIXED_ZONE = "pendulum.tz.timezone.FixedTimezone"


def unwrap(plain: Any) -> Any:
    """Return a value that Airflow serialized as the JSON that dagwire's codecs read."""
    if isinstance(plain, list):
        return [unwrap(item) for item in plain]
    if not isinstance(plain, dict):
        return plain
    if not (isinstance(plain.get(_CLASS), str) and _VERSION in plain):
        return {key: unwrap(value) for key, value in plain.items()}
    data = unwrap(plain.get(_DATA))
    convert = _CONVERSIONS.get(plain[_CLASS])
    try:
        return convert(data) if convert else data
    except (TypeError, ValueError, LookupError, OverflowError) as error:
        raise ValueError(f"cannot read Airflow's serialized {plain[_CLASS]}: {error!r}") from None


def _datetime(data: dict[str, Any]) -> datetime:
    # A naive datetime is stored as the writer's local time, which is how Airflow reads it back.
    zone = _zone(data["tz"][0]) if data["tz"] else None
    return datetime.fromtimestamp(data["timestamp"], zone)


def _datetime_text(data: dict[str, Any]) -> Any:
    moment = _datetime(data)
    name = zone_name(moment)
    return with_note(msgspec.to_builtins(moment), {"zone": name} if name else {})


def _zone(name: str | int) -> tzinfo:
    if isinstance(name, int):
        return timezone(timedelta(seconds=name))
    if name == "UTC":
        return UTC
    return ZoneInfo(name)


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "datetime.datetime": _datetime_text,
    "pendulum.datetime.DateTime": _datetime_text,
    "datetime.timedelta": lambda seconds: msgspec.to_builtins(timedelta(seconds=seconds)),
    "decimal.Decimal": str,
}


def wrap(value: object, path: str = "$") -> Any:
    """Return the value as Airflow serializes it. Raises TypeError if Airflow cannot rebuild it."""
    if isinstance(value, Enum):
        return wrap(value.value, path)
    if isinstance(value, float) and not math.isfinite(value):
        raise TypeError(f"{path} is {value}, which JSON cannot hold")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise TypeError(f"{path} is an integer beyond 64 bits")
    if value is None or isinstance(value, bool):
        return value
    for scalar in (int, float, str):
        if isinstance(value, scalar):
            return scalar(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str) or key in (_CLASS, "__id__"):
                raise TypeError(f"{path} has the key {key!r}, which Airflow cannot store")
        return {key: wrap(item, f"{path}.{key}") for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            items = [wrap(item, f"{path}[{index}]") for index, item in enumerate(value)]
            return items if kind is list else _envelope(f"builtins.{kind.__name__}", 1, items)
    if isinstance(value, datetime):
        data = {"timestamp": value.timestamp(), "tz": _stored_zone(value)}
        return _envelope("datetime.datetime", 2, data)
    if isinstance(value, date):
        return _envelope("datetime.date", 2, value.isoformat())
    if isinstance(value, timedelta):
        return _envelope("datetime.timedelta", 2, value.total_seconds())
    if isinstance(value, Decimal):
        return _envelope("decimal.Decimal", 1, str(value))
    if isinstance(value, UUID):
        return _envelope("uuid.UUID", 1, str(value))
    raise TypeError(
        f"{path} is of type {type(value).__name__}, which Airflow cannot rebuild; pass JSON "
        "values, dates, durations, Decimals or UUIDs"
    )


def _stored_zone(moment: datetime) -> list[object] | None:
    if name := zone_name(moment):
        return [name, "zoneinfo.ZoneInfo", 1]
    offset = moment.utcoffset()
    return None if offset is None else [int(offset.total_seconds()) or "UTC", _FIXED_ZONE, 1]


def _envelope(classname: str, version: int, data: Any) -> dict[str, Any]:
    return {_CLASS: classname, _VERSION: version, _DATA: data}


def rebuild(wrapped: Any) -> Any:
    """Return the value that was given to `wrap`, with the types that it had."""
    if isinstance(wrapped, list):
        return [rebuild(item) for item in wrapped]
    if not isinstance(wrapped, dict):
        return wrapped
    if _CLASS in wrapped:
        return _WRAPPED_CLASSES[wrapped[_CLASS]](rebuild(wrapped[_DATA]))
    return {key: rebuild(item) for key, item in wrapped.items()}


_WRAPPED_CLASSES: dict[str, Callable[[Any], Any]] = {
    "builtins.tuple": tuple,
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "datetime.datetime": _datetime,
    "datetime.date": date.fromisoformat,
    "datetime.timedelta": lambda seconds: timedelta(seconds=seconds),
    "decimal.Decimal": Decimal,
    "uuid.UUID": UUID,
}
