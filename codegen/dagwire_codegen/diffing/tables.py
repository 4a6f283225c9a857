"""Examples of tables, arrays and files, which are only references. No store is ever touched."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from dagwire._values import types
from dagwire._values.class_names import class_named, name_of
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.tables.access import StoreAccess, Unread
from dagwire._values.tables.column_types import (
    ColumnType,
    Schema,
    columns_in,
    require_columns,
    require_values,
    schema_of,
)
from dagwire._values.tables.kind import TABLES, stored_class
from dagwire._values.tables.reference import TYPE_KEY, Reference

_ARRAY, _FILE = "numpy.ndarray", "dagwire.File"


def stored_examples(annotation: Any) -> list[Unread]:
    """Return references that describe what a stored type declares. Another type has none."""
    cls = types.class_of(annotation)
    found = stored_class(cls) if isinstance(cls, type) else None
    if found is None:
        return []
    reference: Reference = {TYPE_KEY: found[0], "url": "example"}
    if columns := columns_in(annotation):
        reference["schema"] = _written(schema_of(columns))
    dtypes = list(_dtypes(annotation)) if found[0] == _ARRAY else []
    return [Unread(cls, reference | {"dtype": name}) for name in dtypes or ["float64"]]


class ExampleStore(StoreAccess):
    """Checks such a reference as a real store's reader checks the file."""

    def put(self, kind: str, value: Any, columns: Schema | None) -> Reference:
        """Describe an array that `get` has given."""
        return {TYPE_KEY: kind, "url": "example", "dtype": value.dtype.name}

    def get(self, kind: str, reference: Reference, columns: Schema | None) -> Any:
        """Return a stand-in for the value. Raises ValueMismatchError if it would not fit."""
        sent = reference.get(TYPE_KEY)
        if kind not in (sent, _FILE) and not (kind in TABLES and sent in TABLES):
            raise ValueMismatchError(f"expected {kind}, got {sent}")
        if columns and "schema" in reference:
            found = _read(reference["schema"])
            for name, wanted in columns.items():
                try:
                    require_columns(found, {name: wanted})
                    require_values({name: wanted}, lambda names: [found[names[0]].is_optional])
                except ValueMismatchError as error:
                    raise error.inside(f".{name}") from None
        module, _, name = kind.partition(".")
        if kind == _ARRAY:
            return sys.modules[module].zeros(0, reference.get("dtype"))
        return Unread(getattr(sys.modules[module], name), reference)


def _dtypes(annotation: Any) -> Iterator[str]:
    numpy = sys.modules["numpy"]
    declared = [c for c in types.mentioned(annotation) if isinstance(c, type) and c is not Any]
    for scalar in dict.fromkeys(numpy.sctypeDict.values()):
        if issubclass(scalar, tuple(declared)):
            yield numpy.dtype(scalar).name


def _written(schema: Schema) -> dict[str, Any]:
    def one(column: ColumnType) -> list[Any]:
        item, fields = column.item and one(column.item), _written(column.fields)
        return [name_of(column.cls), column.name, item, fields, column.is_optional]

    return {name: one(column) for name, column in schema.items()}


def _read(written: dict[str, Any]) -> Schema:
    def one(cls: str, name: str, item: Any, fields: Any, is_optional: bool) -> ColumnType:
        return ColumnType(class_named(cls), name, item and one(*item), _read(fields), is_optional)

    return {name: one(*column) for name, column in written.items()}
