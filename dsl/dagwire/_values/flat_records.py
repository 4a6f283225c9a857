"""Encodes and decodes a long list of flat records quickly, one field at a time.

Each function gives None for a list that it cannot take whole. The ordinary walk then takes it, and
finds the path to a bad value.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from itertools import chain, repeat
from math import isfinite
from operator import attrgetter, itemgetter
from typing import Any

from dagwire._values.form import Sending
from dagwire._values.scalars import MAX_INT, MIN_INT


def encode_flat_records(
    records: list[Any], cls: type, kinds: Mapping[str, type], sending: Sending
) -> list[Any] | None:
    """Return the JSON of instances of `cls`, whose fields are the JSON scalars `kinds`."""
    if set(map(type, records)) != {cls}:
        return None
    if cls.__dictoffset__ and set(chain.from_iterable(map(vars, records))) - kinds.keys():
        return None
    try:
        columns = [list(map(attrgetter(name), records)) for name in kinds]
    except AttributeError:
        return None
    size = len(records) * sum(len(name) + 4 for name in kinds)
    for column, kind in zip(columns, kinds.values(), strict=True):
        if set(map(type, column)) != {kind}:
            return None
        if kind is float and not all(map(isfinite, column)):
            return None
        if kind is int and not MIN_INT <= min(column) <= max(column) <= MAX_INT:
            return None
        size += sum(map(len, column)) if kind is str else 0
    sending.spend(size)
    rows: list[dict[str, Any]] = list(map(dict.copy, repeat(dict.fromkeys(kinds), len(records))))
    for name, column in zip(kinds, columns, strict=True):
        deque(map(dict.__setitem__, rows, repeat(name), column), maxlen=0)
    return rows


def decode_flat_records(rows: list[Any], cls: Any, kinds: Mapping[str, type]) -> list[Any] | None:
    """Return the instances of `cls` for JSON objects that hold exactly the scalars `kinds`."""
    if set(map(type, rows)) != {dict} or set(map(len, rows)) != {len(kinds)}:
        return None
    records: list[Any] = list(map(object.__new__, repeat(cls, len(rows))))
    assign = setattr if cls.__setattr__ is object.__setattr__ else object.__setattr__
    for name, kind in kinds.items():
        try:
            column = list(map(itemgetter(name), rows))
        except KeyError:
            return None
        if set(map(type, column)) != {kind}:
            return None
        deque(map(assign, records, repeat(name), column), maxlen=0)
    return records
