"""How Airflow spells single values inside a serialized Dag."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from math import isfinite
from typing import Any, TypeAlias

from dagwire_generated.fields import Field

Json: TypeAlias = dict[str, Any]


def tag(kind: str, value: object) -> Json:
    """Return the value in the envelope by which Airflow knows its type."""
    return {"__type": kind, "__var": value}


def tagged(plain: Any) -> Any:
    """Return plain JSON with each dict tagged, so that Airflow takes none for one of its types."""
    if isinstance(plain, dict):
        return tag("dict", {key: tagged(value) for key, value in plain.items()})
    if isinstance(plain, list | tuple):
        return [tagged(item) for item in plain]
    if isinstance(plain, datetime | timedelta):
        return tag("datetime" if isinstance(plain, datetime) else "timedelta", _scalar(plain))
    # As Airflow's serializer does. JSON has no such numbers.
    return str(plain) if isinstance(plain, float) and not isfinite(plain) else plain


def schema_options(options: Mapping[str, Any], fields: Mapping[str, Field]) -> Json:
    """Return the written options that Airflow's schema has keys for, sorted by name."""
    return {
        fields[name].key: _scalar(options[name])
        for name in sorted(options)
        if fields[name].kind != "virtual" and options[name] is not None
    }


def _scalar(value: object) -> object:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, datetime):
        return value.timestamp()
    return value
