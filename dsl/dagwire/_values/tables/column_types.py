"""`Columns`, and whether one set of columns fits another."""

from __future__ import annotations

import dataclasses
from collections import abc
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Struct

from dagwire._problems import did_you_mean
from dagwire._values import types
from dagwire._values.mismatch import UnfitTableError, UnsupportedTypeError

_SCALARS = (bool, int, float, str, bytes, date, datetime, time, timedelta, Decimal)
_MOST_LISTED = 20


class Columns(Struct, frozen=True):
    """Names a table's columns: `Annotated[pl.DataFrame, Columns(Order)]`.

    `row` is a dataclass or another record class, with one field for each column.
    """

    row: type


class ColumnType(NamedTuple):
    """What a column holds, in terms that every table library shares."""

    cls: Any
    """A scalar class, `list`, `dict` for a struct, Any, or None for a type with no such class."""
    name: str
    item: ColumnType | None = None
    fields: Mapping[str, ColumnType] = {}
    is_optional: bool = False

    def fits(self, wanted: ColumnType) -> bool:
        """Return whether its values, other than nulls, are of the wanted type."""
        if Any in (self.cls, wanted.cls) or (self.cls, wanted.cls) == (int, float):
            return True
        if self.cls is not wanted.cls:
            return False
        if self.item and wanted.item:
            return self.item.fits(wanted.item)
        return all(n in self.fields and self.fields[n].fits(f) for n, f in wanted.fields.items())


Schema = Mapping[str, ColumnType]


def columns_in(annotation: Any) -> Columns | None:
    """Return the `Columns` that the annotation itself is marked with."""
    marks = [mark for mark in types.marks_of(annotation) if isinstance(mark, Columns)]
    return marks[-1] if marks else None


def marked_members(annotation: Any) -> list[Any]:
    """Return a union's members. `Columns` around the whole union goes to each of them."""
    if not types.is_union(annotation):
        return [annotation]
    members = [one for part in get_args(types.bare(annotation)) for one in marked_members(part)]
    if columns := columns_in(annotation):
        return [m if m is type(None) else Annotated[m, columns] for m in members]
    return members


def marked_fields(annotation: Any) -> dict[str, Any]:
    """Return the types of a record's fields, each with its `Columns` and with no other mark."""
    cls, fields = types.class_of(annotation), types.field_types(annotation)
    # pydantic moves a field's outer `Annotated` marks into `field.metadata`.
    if types.is_pydantic_model(cls):
        for name, field in cls.model_fields.items():
            for mark in field.metadata:
                if isinstance(mark, Columns):
                    fields[name] = Annotated[fields[name], mark]
        return fields
    marked = types.field_types(annotation, with_marks=True)
    return {n: marked[n] if _mentions_columns(marked[n]) else kind for n, kind in fields.items()}


def _mentions_columns(annotation: Any) -> bool:
    return isinstance(annotation, Columns) or any(map(_mentions_columns, get_args(annotation)))


def schema_of(columns: Columns) -> Schema:
    """Return the declared type of each column. Raises UnsupportedTypeError."""
    if not _is_row(columns.row):
        why = f"Columns() takes a class with one field for each column, not {columns.row!r}"
        raise UnsupportedTypeError(why, "pass a dataclass")
    if not (schema := _fields(columns.row)):
        raise UnsupportedTypeError(f"{columns.row.__name__} has no fields", "name a column in it")
    return schema


def _is_row(cls: Any) -> bool:
    return types.is_record(cls) or types.is_typed_dict(cls) or types.is_pydantic_model(cls)


@cache
def _fields(row: type) -> Schema:
    hints = types.field_types(row)
    if hasattr(row, "__dataclass_fields__"):
        hints = {field.name: hints[field.name] for field in dataclasses.fields(row)}
    return {name: _declared(hint, f"{row.__name__}.{name}") for name, hint in hints.items()}


def _declared(hint: Any, field: str) -> ColumnType:
    kinds, name = types.without_none(hint), types.type_name(hint)
    is_optional = types.admits_none(hint)
    cls = types.class_of(kinds[0]) if len(kinds) == 1 else None
    if hasattr(cls, "__supertype__"):
        inner = _declared(cls.__supertype__, field)  # type: ignore[union-attr]
        return inner._replace(is_optional=is_optional)
    if cls in _SCALARS or cls in (Any, object):
        return ColumnType(Any if cls is object else cls, name, is_optional=is_optional)
    if cls is list:
        item = _declared((get_args(kinds[0]) or (Any,))[0], field)
        return ColumnType(list, name, item, is_optional=is_optional)
    if _is_row(cls):
        return ColumnType(dict, name, fields=_fields(cls), is_optional=is_optional)
    fix = f"use {', '.join(each.__name__ for each in _SCALARS)}, a list, a record or Any"
    raise UnsupportedTypeError(f"the column {field} cannot be {name}", fix)


def require_columns(found: Schema, wanted: Schema) -> None:
    """Raise UnfitTableError unless a real table has the wanted columns, with types that fit."""
    for name, column in wanted.items():
        if name not in found:
            raise UnfitTableError(f"it has no column {name!r}; {_hint(name, found)}")
        if not found[name].fits(column):
            raise UnfitTableError(f"the column {name!r} is {found[name].name}, not {column.name}")


def require_values(wanted: Schema, count_nulls: Callable[[list[str]], list[int]]) -> None:
    """Raise UnfitTableError if a column that is not optional has nulls."""
    names = [name for name, column in wanted.items() if not column.is_optional]
    for name, count in zip(names, count_nulls(names) if names else [], strict=True):
        if count:
            raise UnfitTableError(
                f"the column {name!r} has {count:,} null{'s' * (count > 1)}; "
                f"fill them, or declare it as {wanted[name].name} | None"
            )


def _hint(name: str, found: Schema) -> str:
    listed = ", ".join(list(found)[:_MOST_LISTED]) + (", ..." if len(found) > _MOST_LISTED else "")
    return did_you_mean(name, found) or f"it has {listed or 'none'}"


class ColumnMismatch(NamedTuple):
    """One column that a receiver declares, and that its sender does not give."""

    needed: str
    given: str
    fix: str | None


def column_mismatches(source: Any, target: Any) -> Iterator[ColumnMismatch]:
    """Yield what is wrong with the columns of each table that flows from one type to the other."""
    seen: set[tuple[object, object]] = set()

    def compare(source: Any, target: Any) -> Iterator[ColumnMismatch]:
        pair = types.identity_of(source), types.identity_of(target)
        if source == target or pair in seen:
            return
        seen.add(pair)
        for have in marked_members(source):
            options = [
                list(compare_members(have, wanted))
                for wanted in marked_members(target)
                if _may_feed(types.class_of(have), types.class_of(wanted))
            ]
            yield from min(options, key=len, default=[])

    def compare_members(have: Any, wanted: Any) -> Iterator[ColumnMismatch]:
        given, needed = columns_in(have), columns_in(wanted)
        if given and needed:
            yield from _differences(given, needed)
        for one, other in _inner_pairs(types.bare(have), types.bare(wanted)):
            yield from compare(one, other)

    return compare(source, target)


def _may_feed(have: Any, wanted: Any) -> bool:
    if types.is_typed_dict(wanted):
        return types.is_typed_dict(have)
    is_class = isinstance(have, type) and isinstance(wanted, type)
    return wanted is Any or (is_class and (wanted in have.__mro__ or _is_abc(have, wanted)))


def _is_abc(have: type, wanted: type) -> bool:
    return wanted.__module__ == abc.__name__ and issubclass(have, wanted)


def _inner_pairs(have: Any, wanted: Any) -> list[tuple[Any, Any]]:
    if types.is_typed_dict(types.class_of(wanted)):
        given, needed = marked_fields(have), marked_fields(wanted)
        return [(given[name], needed[name]) for name in needed if name in given]
    ours, theirs = ([a for a in get_args(each) if a is not ...] for each in (have, wanted))
    if len(theirs) == 1:
        return [(one, theirs[0]) for one in ours]
    return list(zip(ours, theirs, strict=False))


def _differences(source: Columns, target: Columns) -> Iterator[ColumnMismatch]:
    given, row = schema_of(source), source.row.__name__
    for name, wanted in schema_of(target).items():
        if name not in given:
            gives = f"Columns({row}), which has no such column"
            yield ColumnMismatch(f"the column {name!r}", gives, _hint(name, given))
            continue
        have = given[name]
        may_lack = have.is_optional and have.cls is not Any and not wanted.is_optional
        if may_lack or not have.fits(wanted):
            gives = f"Columns({row}), where it is {have.name}"
            yield ColumnMismatch(f"the column {name!r} as {wanted.name}", gives, None)
