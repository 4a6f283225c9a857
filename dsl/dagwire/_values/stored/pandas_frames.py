"""pandas frames, which cross as Arrow tables with a note of what that conversion forgets."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pandas.core.arrays.arrow.extension_types
import pyarrow as pa

from dagwire._values.mismatch import UnfitTableError, ValueMismatchError
from dagwire._values.sameness import is_same, require_same
from dagwire._values.stored import arrow_tables
from dagwire._values.stored.column_types import Schema
from dagwire._values.stored.kind import (
    SAMPLE_ROWS,
    Kind,
    Parcel,
    changed,
    require_rows,
    table_facts,
)

_EXACT_KEY = b"dagwire.pandas"
_NULLS = {"NoneType": None, "float": np.nan, "NAType": pd.NA, "NaTType": pd.NaT}
_TIME_INDEXES = (pd.DatetimeIndex, pd.TimedeltaIndex)
_NULLABLE_ARRAYS = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_SAFE_OBJECTS = [{str}, {bytes}, {bool}, {int}, {float}, {date}, set()]
"""An object column of just one of these classes needs no comparison of its values."""


class PandasFrames(Kind):
    """A `pandas.DataFrame`."""

    def pack(self, value: Any, columns: Schema | None, *, to_hold: bool) -> Parcel:
        table = _to_arrow(value.copy() if to_hold else value)
        require_rows(len(value), table.num_columns)
        table = arrow_tables.checked(table, columns)
        sample = arrow_tables.through_parquet(table.slice(0, SAMPLE_ROWS))
        _prove(value.iloc[:SAMPLE_ROWS], sample)
        return Parcel(table, table_facts(len(value), value.columns), table.nbytes)

    def write(self, contents: Any, path: str) -> dict[str, Any]:
        arrow_tables.write_table(contents, path)
        return {}

    def read(self, path: str, columns: Schema | None) -> Any:
        return _to_pandas(arrow_tables.read_table(path, columns), columns)

    def unpack(self, contents: Any, columns: Schema | None) -> Any:
        return _to_pandas(contents, columns).copy()  # Parts of it may be views of the parcel.


def _parts(frame: Any) -> Iterator[tuple[str, Any]]:
    """Yield the columns and then the index's levels, as Arrow orders them, each with its name."""
    for label, column in frame.items():
        yield f"the column {label!r}", column
    if not isinstance(frame.index, pd.RangeIndex):
        for level, name in enumerate(frame.index.names):
            subject = "the index" if name is None else f"the index {name!r}"
            yield subject, frame.index.get_level_values(level)


def _to_arrow(frame: Any) -> Any:
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise UnfitTableError(f"it has two columns named {twice!r}; rename one")
    try:
        with warnings.catch_warnings(action="ignore"):  # What it warns of, `_prove` refuses.
            table = pa.Table.from_pandas(frame)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise _refusal(frame, error) from None
    parts = zip(table.column_names, table, _parts(frame), strict=True)
    exact = {
        "dtypes": {
            name: _dtype_note(subject, sent, column) for name, column, (subject, sent) in parts
        },
        "freq": frame.index.freqstr if isinstance(frame.index, _TIME_INDEXES) else None,
        "labels": "range" if _has_default_labels(frame) else str(frame.columns.dtype),
    }
    return table.replace_schema_metadata(table.schema.metadata | {_EXACT_KEY: json.dumps(exact)})


def _has_default_labels(frame: Any) -> bool:
    labels = frame.columns
    return isinstance(labels, pd.RangeIndex) and labels.equals(pd.RangeIndex(len(labels)))


def _refusal(frame: Any, error: Exception) -> UnfitTableError:
    for subject, part in _parts(frame):
        try:
            pa.array(part, from_pandas=True)
        except (pa.ArrowException, ValueError, TypeError, OverflowError):
            # Arrow's own message quotes a value.
            held = sorted({type(value).__name__ for value in part})
            what = " and ".join(held) if part.dtype == object else part.dtype
            return UnfitTableError(
                f"Parquet cannot hold {subject}, of {what}; give it one plain type"
            )
    return UnfitTableError(f"Parquet cannot hold this frame: {error}")


def _dtype_note(subject: str, sent: Any, column: Any) -> list[Any] | None:
    """Return what `_restored` needs for a dtype that Arrow would not give back by itself."""
    dtype = sent.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return ["arrow"]
    if isinstance(dtype, pd.StringDtype):
        return ["string", dtype.storage, dtype.na_value is pd.NA]
    if isinstance(sent.array, _NULLABLE_ARRAYS):  # Arrow forgets these in an index.
        return ["nullable", dtype.name]
    if isinstance(dtype, pd.CategoricalDtype):
        if not column.num_chunks:
            return None
        return [
            "category",
            _dtype_note(subject, dtype.categories, pa.chunked_array([column.chunk(0).dictionary])),
        ]
    return _object_note(subject, sent.to_numpy(), column) if dtype == np.dtype(object) else None


def _object_note(subject: str, values: Any, column: Any) -> list[Any]:
    """Check a column of Python objects, whose values Arrow may have changed to fit one type."""
    nulls: set[str] = set()
    present = values
    if column.null_count:
        is_null = column.is_null().to_numpy(zero_copy_only=False)
        nulls, present = {cls.__name__ for cls in set(map(type, values[is_null]))}, values[~is_null]
    if len(nulls) > 1 or nulls - _NULLS.keys():
        raise UnfitTableError(
            f"{subject} marks missing values in ways that Parquet cannot tell apart "
            f"({', '.join(sorted(nulls))}); use only None, or call convert_dtypes()"
        )
    classes = set(map(type, present))
    note = ["object", min(nulls, default="NoneType"), classes in ({str}, {bytes}, {np.ndarray})]
    if classes not in _SAFE_OBJECTS:
        for row, (sent, got) in enumerate(zip(values, _restored(column, note), strict=True)):
            try:
                require_same(sent, got)
                if isinstance(sent, np.ndarray) and sent.dtype != got.dtype:
                    raise ValueMismatchError(f"this {sent.dtype} array would arrive as {got.dtype}")
            except ValueMismatchError as error:
                raise UnfitTableError(f"in row {row} of {subject}, {error}") from None
    return note


def _restored(column: Any, note: list[Any]) -> Any:
    """Return a column's values with the dtype that `_dtype_note` described."""
    match note:
        case ["arrow"]:
            return pd.arrays.ArrowExtensionArray(column)
        case ["nullable", name]:
            return pd.api.types.pandas_dtype(name).__from_arrow__(column)
        case ["string", storage, uses_na]:
            dtype = pd.StringDtype(storage) if uses_na else pd.StringDtype(storage, na_value=np.nan)
            return dtype.__from_arrow__(column)
        case ["category", inner]:
            whole = column.combine_chunks() if column.num_chunks > 1 else column.chunk(0)
            values = pa.chunked_array([whole.dictionary])
            categories = _restored(values, inner) if inner else values.to_pandas().array
            dtype = pd.CategoricalDtype(pd.Index(categories, categories.dtype), column.type.ordered)
            indices = whole.indices.fill_null(-1) if whole.null_count else whole.indices
            return pd.Categorical.from_codes(indices.to_numpy().copy(), dtype=dtype)
    _, null, arrow_converts = note
    if arrow_converts:
        objects = column.to_numpy()
    else:
        objects = np.fromiter(column.to_pylist(), object, len(column))
    if _NULLS[null] is not None:
        objects[column.is_null().to_numpy()] = _NULLS[null]
    return objects


def _to_pandas(table: Any, columns: Schema | None) -> Any:
    index_fields = arrow_tables.index_fields(table.schema)
    if columns:
        table = arrow_tables.selected(table, columns, index_fields)
    if _EXACT_KEY not in (table.schema.metadata or {}):
        return table.to_pandas()
    exact = json.loads(table.schema.metadata[_EXACT_KEY])
    notes = {name: note for name in table.column_names if (note := exact["dtypes"][name])}
    arrays = {name: _restored(table[name], note) for name, note in notes.items()}
    frame = _without(table, list(notes)).to_pandas()
    data_fields = [name for name in table.column_names if name not in index_fields]
    for place, name in enumerate(data_fields):
        if name in arrays:
            array = arrays[name]
            frame.isetitem(place, pd.Series(array, frame.index, array.dtype, copy=False))
    if arrays.keys() & index_fields:
        levels = [
            pd.Index(arrays[name], arrays[name].dtype, name=label, tupleize_cols=False)
            if name in arrays
            else frame.index.get_level_values(level)
            for level, (name, label) in enumerate(zip(index_fields, frame.index.names, strict=True))
        ]
        frame.index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    if exact["freq"]:
        frame.index = type(frame.index)(frame.index, freq=exact["freq"])
    if exact["labels"] == "range" and not columns:
        frame.columns = pd.RangeIndex(len(data_fields), name=frame.columns.name)
    elif exact["labels"] in ("object", "str", "string") and frame.columns.nlevels == 1:
        frame.columns = frame.columns.astype(exact["labels"])
    return frame


def _without(table: Any, names: list[str]) -> Any:
    """Return the table with cheap blanks in these columns, which Arrow then need not convert."""
    described = table.schema.pandas_metadata
    for column in described["columns"]:
        if column["field_name"] in names:
            column.update(pandas_type="int8", numpy_type="int8", metadata=None)
    blank = pa.array(np.zeros(table.num_rows, np.int8))
    for name in names:
        table = table.set_column(table.schema.get_field_index(name), name, blank)
    return table.replace_schema_metadata({"pandas": json.dumps(described)})


def _prove(sent: Any, table: Any) -> None:
    """Raise UnfitTableError unless these rows come back from the table as they are."""
    try:
        got = _to_pandas(table, None)
    except Exception as error:
        raise UnfitTableError(
            f"its index or column names could not be read back: {error}"
        ) from None
    for one, other in zip(sent.columns, got.columns, strict=True):
        if not is_same(one, other):
            raise UnfitTableError(f"the column {one!r} would be named {other!r}; name it with text")
    if type(sent.index) is not type(got.index):
        raise changed("the index", type(sent.index).__name__, type(got.index).__name__)
    for (subject, one), (_, other) in zip(_parts(sent), _parts(got), strict=True):
        if one.dtype != other.dtype or not (one.dtype == object or one.array.equals(other.array)):
            raise changed(subject, one.dtype, other.dtype)
    if isinstance(sent.index, pd.RangeIndex):  # It is kept as three numbers, for the whole frame.
        got.index = got.index.rename(table.schema.pandas_metadata["index_columns"][0]["name"])
    others: dict[str, Callable[[Any], object]] = {
        "the name of its index": lambda frame: list(frame.index.names),
        "the name of its columns": lambda frame: list(frame.columns.names),
        "the freq of its index": lambda frame: repr(getattr(frame.index, "freq", None)),
        "its attrs": lambda frame: frame.attrs,
    }
    for subject, part in others.items():
        if not is_same(part(sent), part(got)):
            raise UnfitTableError(f"{subject} would arrive changed; drop it, or use plain text")
