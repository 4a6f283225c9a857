"""polars frames, which polars itself writes and reads."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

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

_CLASSES: dict[Any, Any] = {
    **dict.fromkeys((pl.String, pl.Categorical, pl.Enum), str),
    pl.Boolean: bool,
    pl.Binary: bytes,
    pl.Decimal: Decimal,
    pl.Null: Any,
    pl.Date: date,
    pl.Datetime: datetime,
    pl.Time: time,
    pl.Duration: timedelta,
}


class PolarsFrames(Kind):
    """Writes and reads a `polars.DataFrame`."""

    def pack(self, value: pl.DataFrame, columns: Schema | None, *, to_hold: bool) -> Parcel:
        if columns:
            self.unpack(value, columns)
        require_rows(*value.shape)
        _prove(value.head(SAMPLE_ROWS))
        facts = table_facts(value.height, value.columns)
        return Parcel(value.clone(), facts, int(value.estimated_size()))

    def write(self, contents: pl.DataFrame, path: str) -> dict[str, Any]:
        with _disk_errors_as_os_errors():
            contents.write_parquet(path)
        return {}

    def read(self, path: str, columns: Schema | None) -> pl.DataFrame:
        return self.unpack(_scan(path, columns).collect(), columns)

    def unpack(self, contents: pl.DataFrame, columns: Schema | None) -> pl.DataFrame:
        if not columns:
            return contents.clone()
        require_columns(_schema(contents.schema), columns)
        require_values(columns, lambda names: [contents[name].null_count() for name in names])
        return pl.DataFrame([contents[name] for name in columns])


class LazyFrames(Kind):
    """A `LazyFrame`. Its query streams into the file, and the receiver gets a scan of the file."""

    keeps_file_open = True

    def pack(self, value: pl.LazyFrame, columns: Schema | None, *, to_hold: bool) -> Parcel:
        schema = value.collect_schema()
        require_columns(_schema(schema), columns or {})
        _prove(pl.DataFrame(schema=schema))
        return Parcel((value, columns), {}, None)

    def write(self, contents: tuple[pl.LazyFrame, Schema | None], path: str) -> dict[str, Any]:
        query, columns = contents
        with _disk_errors_as_os_errors():
            query.sink_parquet(path)
        self.read(path, columns)
        written = _scan(path, None)
        return table_facts(
            written.select(pl.len()).collect().item(), written.collect_schema().names()
        )

    def read(self, path: str, columns: Schema | None) -> pl.LazyFrame:
        scan = _scan(path, columns)

        def count_nulls(names: list[str]) -> list[int]:
            return list(scan.select(names).null_count().collect(engine="streaming").row(0))

        require_values(columns or {}, count_nulls)
        return scan


@contextmanager
def _disk_errors_as_os_errors() -> Iterator[None]:
    """Raise OSError for a full disk, which polars reports as if it were a fault in a query."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        if "underlying IO error" not in str(error):
            raise
        raise OSError(str(error).rpartition("IO error: ")[2]) from error


def _scan(path: str, columns: Schema | None) -> pl.LazyFrame:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    require_columns(_schema(scan.collect_schema()), columns or {})
    return scan.select(list(columns)) if columns else scan


def _prove(sample: pl.DataFrame) -> None:
    """Raise UnfitTableError unless these rows come back from Parquet as they are."""
    for name, dtype in sample.schema.items():
        if dtype == pl.Object:
            raise UnfitTableError(f"the column {name!r} holds Python objects; give it a plain type")
    try:
        arrived = _through_parquet(sample)
    except Exception as error:
        raise blame_column(
            sample.columns, lambda n: _through_parquet(sample[n].to_frame()), error
        ) from None
    for sent, got in zip(sample, arrived, strict=True):
        if sent.dtype != got.dtype or not sent.equals(got):
            raise changed(f"the column {sent.name!r}", sent.dtype, got.dtype)


def _through_parquet(frame: pl.DataFrame) -> pl.DataFrame:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return pl.read_parquet(buffer.getvalue())


def _schema(schema: pl.Schema) -> Schema:
    return {name: _column_type(dtype) for name, dtype in schema.items()}


def _column_type(dtype: Any) -> ColumnType:
    if isinstance(dtype, pl.List | pl.Array):
        return ColumnType(list, str(dtype), _column_type(dtype.inner))
    if isinstance(dtype, pl.Struct):
        fields = {field.name: _column_type(field.dtype) for field in dtype.fields}
        return ColumnType(dict, str(dtype), fields=fields)
    number = int if dtype.is_integer() else float if dtype.is_float() else None
    return ColumnType(number or _CLASSES.get(dtype.base_type()), str(dtype))
