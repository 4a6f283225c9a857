"""Makes values of a declared type, which between them show each way in which it can vary.

The first value is an ordinary one. Each later one differs from it in one place: another member of
a union, an empty or a long list, a missing key, a number at its limit. Nothing here knows what
may be read as what. The real codec decides that.
"""

from __future__ import annotations

import sys
from collections import abc, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from functools import reduce
from math import inf, nextafter
from operator import or_
from pathlib import PurePath
from typing import Annotated, Any, Literal, get_args, get_origin
from uuid import UUID

import msgspec

from dagwire._values import types
from dagwire._values.codec import codec_for
from dagwire._values.custom import REGISTERED
from dagwire._values.record_kinds import record_kind
from dagwire._values.tables.column_types import Columns, columns_in, marked_members
from dagwire_codegen.diffing.tables import stored_examples

_LONG_LIST, _LONG_TEXT = 130, 5000
_MOST_VALUES = 2000
_DEEPEST_REPEAT = 2
_SCALARS: dict[Any, list[Any]] = {
    type(None): [None],
    bool: [True, False],
    int: [1, 0, -1, 7919, 2**63 - 1, -(2**63)],
    float: [1.5, 0.0, -1.5, 1e300, -1e300],
    str: ["text", "", "Any text? é 1", "x" * _LONG_TEXT, "1", "ABC", "a@example.com"],
    bytes: [b"\xff\xfe bytes", b""],
    bytearray: [bytearray(b"\xff\xfe bytes"), bytearray()],
    datetime: [datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC), datetime(2020, 1, 2, 3, 4, 5)],
    date: [date(2020, 1, 2)],
    time: [time(3, 4, 5), time(3, 4, 5, tzinfo=UTC)],
    timedelta: [timedelta(seconds=90), timedelta(days=-1)],
    Decimal: [Decimal("1.5"), Decimal(0), Decimal("-123456789012345678901234567890.123456789")],
    UUID: [UUID("abcdef12-3456-4789-8bcd-ef1234567890")],
}
_ANY_JSON = ["text", 1, 1.5, True, None, [], ["text"], [1], {}, {"key": "text"}, {"key": 1}]
_BOUNDS = ("ge", "gt", "le", "lt", "multiple_of")


class Examples:
    """Makes the values for one annotation."""

    def __init__(self, annotation: Any) -> None:
        self.is_complete = True
        """False if some class inside the type has no values that can be made up."""
        self._open: list[Any] = []
        self.values = self._of(annotation)

    def _of(self, written: Any) -> list[Any]:
        if types.class_of(written) not in REGISTERED and (references := stored_examples(written)):
            return references
        if types.is_union(written) and columns_in(written):
            return [value for member in marked_members(written) for value in self._of(member)]
        marks = written.__metadata__ if get_origin(written) is Annotated else ()
        values = self._unconstrained(types.bare(written))[:_MOST_VALUES]
        if any(isinstance(mark, msgspec.Meta) for mark in marks):
            return self._allowed(values, marks, codec_for(written).encode)
        return values

    def _allowed(self, values: list[Any], limits: Any, check: Callable[[Any], Any]) -> list[Any]:
        """Return the values that pass `check`, with more of them at the edges of the limits."""
        allowed = []
        for value in [*values, *(edge for limit in limits for edge in _edges(values, limit))]:
            with suppress(Exception):
                check(value)
                allowed.append(value)
        self.is_complete &= bool(allowed)
        return allowed

    def _unconstrained(self, annotation: Any) -> list[Any]:
        cls, arguments = types.class_of(annotation), get_args(annotation)
        if annotation is types.Encoded or types.is_anything(annotation):
            return _ANY_JSON
        if hasattr(annotation, "__supertype__"):
            return self._of(annotation.__supertype__)
        if types.is_union(annotation):
            members = [m for m in types.written_members(annotation) if m is not msgspec.UnsetType]
            values = [value for member in members for value in self._of(member)]
            return values + [msgspec.UNSET] * (msgspec.UnsetType in arguments)
        if cls is Literal:
            return list(arguments)
        if cls in _SCALARS:
            return _SCALARS[cls]
        if cls is tuple and not types.is_open_tuple(annotation):
            rows = _one_at_a_time(dict(enumerate(map(self._of, arguments))))
            return [tuple(row.values()) for row in rows]
        if cls in (dict, abc.Mapping, abc.MutableMapping):
            keys, items = map(self._of, arguments or (str, Any))
            pairs = _one_at_a_time({"key": keys, "item": items})
            several = [dict.fromkeys(keys, item) for item in items[:1]]
            return [*({pair["key"]: pair["item"]} for pair in pairs), {}, *several]
        if cls in (list, tuple, set, frozenset, deque) or cls.__module__ == "collections.abc":
            return self._sequences(cls, self._of(arguments[0] if arguments else Any))
        return self._of_class(annotation, cls)

    def _sequences(self, cls: Any, items: list[Any]) -> list[Any]:
        concrete = set if issubclass(cls, abc.Set) else list
        make = concrete if cls.__module__ == "collections.abc" else cls
        rows = [*([item] for item in items), [], items[:2], items[:1] * _LONG_LIST]
        values = []
        for row in rows:
            with suppress(TypeError):  # A set cannot hold every kind of item.
                values.append(make(row))
        return values

    def _of_class(self, annotation: Any, cls: Any) -> list[Any]:
        if isinstance(cls, type) and issubclass(cls, Enum):
            return [*cls, *([reduce(or_, cls)] if issubclass(cls, Flag) else [])]
        if (
            isinstance(cls, type)
            and issubclass(cls, PurePath)
            and cls.__module__.startswith("pathlib")
        ):
            return [cls("folder/file.txt")]
        if self._open.count(cls) >= _DEEPEST_REPEAT - (len(self._open) > 3):
            return []
        self._open.append(cls)
        values = self._records(annotation, cls)
        if not types.is_typed_dict(cls):
            values += [value for subclass in _subclasses(cls) for value in self._of(subclass)]
        self._open.pop()
        self.is_complete &= bool(values) or cls in self._open
        return values

    def _records(self, annotation: Any, cls: Any) -> list[Any]:
        if types.is_pydantic_model(cls):
            rows = _one_at_a_time({n: self._field(f) for n, f in cls.model_fields.items()})
            return [cls.model_construct(**row) for row in rows]
        if not (types.is_typed_dict(cls) or types.is_record(cls)):
            return []
        declared = types.field_types(annotation, with_marks=True)
        if types.is_typed_dict(cls):
            required = types.required_keys(cls)
            choices = {
                name: self._of(kind) + [msgspec.UNSET] * (name not in required)
                for name, kind in declared.items()
            }
            rows = _one_at_a_time(choices)
            return [{k: v for k, v in row.items() if v is not msgspec.UNSET} for row in rows]
        kind = record_kind(cls)
        rows = _one_at_a_time({n: self._of(declared.get(n, Any)) for n, _, _ in kind.fields()})
        records = []
        for row in rows:
            with suppress(Exception):  # The class's own validators refuse it.
                records.append(kind.construct(row))
        # They may refuse everything that is made up, such as text that is no currency.
        with suppress(TypeError):  # An abstract class has no instances.
            return records or [kind.assemble(row) for row in rows]
        return []

    def _field(self, field: Any) -> list[Any]:
        if any(isinstance(mark, Columns) for mark in field.metadata):
            return self._of(Annotated[field.annotation, *field.metadata])
        values = self._of(field.annotation)
        if not field.metadata:
            return values
        adapter = sys.modules["pydantic"].TypeAdapter(Annotated[field.annotation, *field.metadata])
        return self._allowed(values, field.metadata, adapter.validate_python)


def _one_at_a_time(choices: dict[Any, list[Any]]) -> list[dict[Any, Any]]:
    """Return the row of first choices, and each row that differs from it in one place."""
    if not all(choices.values()):
        return []
    first = {name: values[0] for name, values in choices.items()}
    return [first, *(first | {name: v} for name, values in choices.items() for v in values[1:])]


def _edges(values: list[Any], limit: object) -> Iterator[Any]:
    """Yield values at and beside the bounds of a `msgspec.Meta` or of a pydantic constraint."""
    for kind in [kind for kind in (int, float, Decimal) if kind in map(type, values)]:
        for bound in (getattr(limit, name, None) for name in _BOUNDS):
            if bound is not None and kind is float:
                yield from (float(bound), nextafter(bound, inf), nextafter(bound, -inf))
            elif bound is not None:
                yield from (kind(bound) + step for step in (0, 1, -1))
    sized = next((v for v in values if isinstance(v, str | bytes | list | tuple) and v), None)
    for length in (getattr(limit, name, None) for name in ("min_length", "max_length")):
        if sized and length is not None and length <= _LONG_TEXT:
            yield sized[:1] * length
            yield from (letter * length for letter in "A1" if isinstance(sized, str))


def _subclasses(cls: Any) -> list[type]:
    """Return the subclasses that have a name in their module. Libraries make others too."""
    found: list[type] = type.__subclasses__(cls) if isinstance(cls, type) else []
    return [c for c in found if getattr(sys.modules.get(c.__module__), c.__name__, None) is c]
