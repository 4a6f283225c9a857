"""Whether a value that was read back is the one that was sent: equal, and of the same types."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta, timezone
from enum import Enum
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.types import is_pydantic_model, is_record, model_origin
from dagwire._values.zones import zone_name

_SCALARS = (str, bytes, int, float, date, time, timedelta)
_WITH_STAND_INS = frozenset(
    {
        *("numpy", "pandas", "pendulum", "freezegun", "airflow", "markupsafe", "requests"),
        *("bs4", "lxml", "ruamel", "tomlkit"),
        *("asyncpg", "bson", "databricks", "google", "psycopg", "psycopg2", "pyodbc", "pyspark"),
        *("snowflake", "sqlalchemy", "trino"),
    }
)
"""Libraries are named, because the place of a file says nothing: a team's own package is a folder
on a laptop, and is in site-packages on a worker."""


@cache
def is_kept(cls: Any) -> bool:
    """Return whether a value must keep this class, and not arrive as its base class."""
    package = cls.__module__.partition(".")[0]
    is_stand_in = package in _WITH_STAND_INS or package in sys.stdlib_module_names
    return issubclass(cls, Enum | bool) or not is_stand_in


def require_same(sent: object, arrived: object) -> None:
    """Raise ValueMismatchError, with the path to the first difference, if there is one."""
    _compare(sent, arrived, {})


def is_same(sent: object, arrived: object) -> bool:
    """Return whether nothing differs between the two."""
    try:
        require_same(sent, arrived)
    except (ValueMismatchError, RecursionError):
        return False
    return True


def compares_by_identity(cls: Any) -> bool:
    """Return whether `cls` has Python's default `==`, which does not look at values."""
    return cls.__eq__ is object.__eq__


def attributes_of(value: object) -> dict[str, Any]:
    """Return what an object holds in its `__dict__` and its slots."""
    cls: Any = type(value)
    slots = {name: getattr(value, name) for name in slot_names(cls) if hasattr(value, name)}
    return slots | getattr(value, "__dict__", {})


@cache
def slot_names(cls: Any) -> tuple[str, ...]:
    """Return the names of the slots that `cls` and its bases declare."""
    return tuple(
        name
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if type(member).__name__ == "member_descriptor"
    )


def _compare(sent: Any, arrived: Any, seen: dict[tuple[int, int], object]) -> None:
    if sent is arrived or (id(sent), id(arrived)) in seen:
        return
    if not _has_same_class(sent, arrived):
        raise ValueMismatchError(
            f"this {type(sent).__name__} would arrive as {type(arrived).__name__}"
        )
    if not isinstance(sent, _SCALARS):
        seen[id(sent), id(arrived)] = (sent, arrived)  # Kept alive, so that the ids stay theirs.
    for step, one, other in _parts(sent, arrived):
        try:
            _compare(one, other, seen)
        except ValueMismatchError as error:
            raise error.inside(step) from None


def _has_same_class(sent: Any, arrived: Any) -> bool:
    cls: Any = type(sent)
    if model_origin(cls) is model_origin(type(arrived)):
        return True
    # Another library's kind of scalar, such as a pendulum datetime, arrives as Python's own.
    is_scalar = isinstance(sent, (*_SCALARS, os.PathLike)) and not is_kept(cls)
    if is_scalar and isinstance(sent, type(arrived)):
        return True
    return type(sent).__module__ == "numpy" and isinstance(arrived, _SCALARS)


def _parts(sent: Any, arrived: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the parts to compare next. Raise if the two differ in anything else."""
    cls = type(sent)
    if isinstance(sent, list | tuple | deque):
        _require(len(sent) == len(arrived), sent)
        yield from ((f"[{n}]", *pair) for n, pair in enumerate(zip(sent, arrived, strict=True)))
    elif isinstance(sent, Mapping):
        _require(list(sent) == list(arrived), sent)
        for key, other in zip(sent, arrived, strict=True):
            yield f"[{key!r}]", key, other
            yield f"[{key!r}]", sent[key], arrived[other]
    elif isinstance(sent, set | frozenset):
        for item in sent - arrived:
            raise ValueMismatchError(f"a {type(item).__name__} in this set would arrive changed")
        _require(len(sent) == len(arrived), sent)
        equal_item = {item: item for item in arrived}
        yield from (("", item, equal_item[item]) for item in sent)
    elif is_record(cls) or is_pydantic_model(cls) or compares_by_identity(cls):
        ours, theirs = attributes_of(sent), attributes_of(arrived)
        _require(ours.keys() == theirs.keys() and not isinstance(sent, Enum), sent)
        yield from ((f".{name}", ours[name], theirs[name]) for name in ours)
    else:
        _require(_is_equal(sent, arrived), sent)


def _is_equal(sent: Any, arrived: Any) -> bool:
    if isinstance(sent, float):
        return float(sent).hex() == float(arrived).hex()
    if isinstance(sent, datetime) and isinstance(arrived, datetime):
        is_known = isinstance(arrived.tzinfo, type(sent.tzinfo) | timezone) or zone_name(arrived)
        if not (is_known or isinstance(arrived.tzinfo, ZoneInfo)):
            return False
        return (sent.isoformat(), zone_name(sent)) == (arrived.isoformat(), zone_name(arrived))
    if hasattr(sent, "equals"):  # A table or a column, whose `==` compares cell by cell.
        return bool(sent.equals(arrived))
    if hasattr(sent, "shape") and hasattr(arrived, "shape"):
        both_nan = (sent != sent) & (arrived != arrived) if sent.shape == arrived.shape else None
        return both_nan is not None and bool(((sent == arrived) | both_nan).all())
    return bool(sent == arrived)


def _require(condition: bool, sent: object) -> None:
    if not condition:
        raise ValueMismatchError(f"this {type(sent).__name__} would arrive changed")
