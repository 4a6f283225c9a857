"""Arrow tables. What Parquet forgets about their types is kept in the file's footer."""

from __future__ import annotations

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dagwire._values.mismatch import UnfitTableError
from dagwire._values.tables.column_types import ColumnType, Schema, require_columns, require_values
from dagwire._values.tables.kind import (
    SAMPLE_ROWS,
    Kind,
    Parcel,
    blame_column,
    changed,
    require_rows,
    table_facts,
)

_EXACT_KEY = b"dagwire.arrow"
_CLASSES = {
    **dict.fromkeys(("string", "large_string", "string_view"), str),
    **dict.fromkeys(("binary", "large_binary", "binary_view", "fixed_size_binary"), bytes),
    "boolean": bool,
    "integer": int,
    "floating": float,
    "decimal": Decimal,
    "null": Any,
    "date": date,
    "timestamp": datetime,
    "time": time,
    "duration": timedelta,
}


class ArrowTables(Kind):
    """Writes and reads a `pyarrow.Table`."""

    def pack(self, value: Any, columns: Schema | None, *, to_hold: bool) -> Parcel:
        table = checked(value, columns)
        sample = table.slice(0, SAMPLE_ROWS)
        for field, sent, got in zip(table.schema, sample, through_parquet(sample), strict=True):
            # `equals` is false wherever there is a NaN.
            if sent.type != got.type or not (sent.equals(got) or _text(sent) == _text(got)):
                raise changed(f"the column {field.name!r}", sent.type, got.type)
        if to_hold:  # A table may be a view of a numpy array, which its owner can still change.
            copies = [
                pa.chunked_array([pa.concat_arrays([c]) for c in each.chunks], each.type)
                for each in table
            ]
            table = pa.Table.from_arrays(copies, schema=table.schema)
        return Parcel(table, table_facts(table.num_rows, table.column_names), table.nbytes)

    def write(self, contents: Any, path: str) -> dict[str, Any]:
        write_table(contents, path)
        return {}

    def read(self, path: str, columns: Schema | None) -> Any:
        return self.unpack(read_table(path, columns), columns)

    def unpack(self, contents: Any, columns: Schema | None) -> Any:
        return selected(contents, columns) if columns else contents


def checked(table: Any, columns: Schema | None) -> Any:
    """Return the table, with one dictionary for each column that has any. Raises if it is unfit."""
    names = table.column_names
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise UnfitTableError(f"it has two columns named {twice!r}; rename one")
    require_rows(*table.shape)
    if columns:
        selected(table, columns)
    for place, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type) and table[place].num_chunks > 1:
            table = table.set_column(place, field, table[place].unify_dictionaries())
    return table


def selected(table: Any, columns: Schema, others: Iterable[str] = ()) -> Any:
    """Return these columns of a table, and the `others`. Raises if they do not fit their types."""
    require_columns(_schema(table.schema), columns)
    require_values(columns, lambda names: [table[name].null_count for name in names])
    return table.select(list(dict.fromkeys([*columns, *others])))


def index_fields(schema: Any) -> list[str]:
    """Return the columns in which pandas has put a frame's index."""
    described = (schema.pandas_metadata or {}).get("index_columns", ())
    return [field for field in described if field in schema.names]


def write_table(table: Any, file: Any) -> None:
    """Write a table, with its exact types and each column's dictionary in the footer."""
    dictionaries = {}
    schema, metadata = table.schema, table.schema.metadata or {}
    for place, field in enumerate(schema):
        if pa.types.is_dictionary(field.type) and table[place].num_chunks:
            values = table[place].chunk(0).dictionary
            dictionaries[field.name] = b64encode(_ipc(pa.table([values], ["values"]))).decode()
            # A schema cannot hold every type of dictionary. The values above have their own type.
            shape = pa.dictionary(field.type.index_type, pa.string(), field.type.ordered)
            schema = schema.set(place, field.with_type(shape))
            if _column_type(values.type).cls is not str:  # Parquet has dictionaries only of text.
                plain = [chunk.dictionary_decode() for chunk in table[place].chunks]
                table = table.set_column(place, field.name, pa.chunked_array(plain))
    exact = {
        "schema": b64encode(schema.remove_metadata().serialize()).decode(),
        "dictionaries": dictionaries,
    }
    pq.write_table(table.replace_schema_metadata(metadata | {_EXACT_KEY: json.dumps(exact)}), file)


def read_table(file: Any, columns: Schema | None) -> Any:
    """Return the table in a file. With `columns`, only those and a pandas index are read."""
    with pq.ParquetFile(file) as parquet:
        schema, names = parquet.schema_arrow, None
        if columns:
            require_columns(dict.fromkeys(schema.names, ColumnType(Any, "")), columns)
            names = list(dict.fromkeys([*columns, *index_fields(schema)]))
        table = parquet.read(names)
    metadata = dict(schema.metadata or {})
    if _EXACT_KEY not in metadata:
        return table
    exact = json.loads(metadata.pop(_EXACT_KEY))
    sent = pa.ipc.read_schema(pa.py_buffer(b64decode(exact["schema"])))
    fields = [sent.field(name) for name in table.column_names]
    restored = [_restored(table[f.name], f.type, exact["dictionaries"].get(f.name)) for f in fields]
    fields = [field.with_type(column.type) for field, column in zip(fields, restored, strict=True)]
    return pa.Table.from_arrays(restored, schema=pa.schema(fields, metadata or None))


def as_parquet(table: Any) -> Any:
    """Return the bytes that `write_table` would write."""
    buffer = pa.BufferOutputStream()
    write_table(table, buffer)
    return buffer.getvalue()


def through_parquet(sample: Any) -> Any:
    """Return what a receiver would get for these rows. Raises UnfitTableError if nothing."""

    def there_and_back(table: Any) -> Any:
        return read_table(pa.BufferReader(as_parquet(table)), None)

    try:
        return there_and_back(sample)
    except Exception as error:
        names = sample.column_names
        raise blame_column(names, lambda n: there_and_back(sample.select([n])), error) from None


def _restored(column: Any, sent: Any, dictionary: str | None) -> Any:
    if not column.num_chunks and not dictionary:
        return pa.chunked_array([], sent)
    if dictionary is None:
        # Plain equality overlooks the name of a list's items, which Parquet changes.
        return column if column.type.equals(sent, check_metadata=True) else column.cast(sent)
    values = pa.ipc.open_stream(b64decode(dictionary)).read_all()[0].combine_chunks()
    chunks = [
        pa.DictionaryArray.from_arrays(
            _positions(chunk, values).cast(sent.index_type), values, ordered=sent.ordered
        )
        for chunk in column.chunks or [pa.array([], column.type)]
    ]
    return pa.chunked_array(chunks)


def _positions(chunk: Any, values: Any) -> Any:
    """Return where each of a chunk's values is among `values`."""
    if pa.types.is_dictionary(chunk.type):
        if chunk.dictionary.equals(values):
            return chunk.indices
        return _positions(chunk.dictionary, values).take(chunk.indices)
    import pyarrow.compute as pc  # It is slow to load, and most tables do without it.

    if isinstance(values.type, pa.BaseExtensionType):
        chunk, values = getattr(chunk, "storage", chunk), values.storage
    chunk = chunk.cast(values.type)
    if pa.types.is_struct(values.type):  # Such as pandas' intervals. Arrow cannot look these up.
        chunk, values = (
            pc.binary_join_element_wise(*(part.cast(pa.string()) for part in each.flatten()), "\0")
            for each in (chunk, values)
        )
    return pc.index_in(chunk, value_set=values)


def _ipc(table: Any) -> Any:
    buffer = pa.BufferOutputStream()
    with pa.ipc.new_stream(buffer, table.schema) as writer:
        writer.write_table(table)
    return buffer.getvalue()


def _text(column: Any) -> str:
    return repr(column.to_pylist())


def _schema(fields: Iterable[Any]) -> Schema:
    return {field.name: _column_type(field.type) for field in fields}


def _column_type(kind: Any) -> ColumnType:
    if pa.types.is_dictionary(kind):
        return _column_type(kind.value_type)
    if pa.types.is_struct(kind):
        return ColumnType(dict, str(kind), fields=_schema(kind))
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return ColumnType(list, str(kind), _column_type(kind.value_type))
    found = (cls for name, cls in _CLASSES.items() if getattr(pa.types, f"is_{name}")(kind))
    return ColumnType(next(found, None), str(kind))
