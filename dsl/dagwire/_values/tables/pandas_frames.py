"""pandas frames, which cross as Arrow tables with a note of what that conversion forgets."""

from __future__ import annotations

import json
import warnings
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pandas.core.arrays.arrow.extension_types
import pyarrow as pa

from dagwire._values.mismatch import UnfitTableError
from dagwire._values.sameness import is_same
from dagwire._values.tables import arrow_tables
from dagwire._values.tables.column_types import Schema
from dagwire._values.tables.kind import (
    SAMPLE_ROWS,
    Kind,
    Parcel,
    changed,
    require_rows,
    table_facts,
)
from dagwire._values.tables.pandas_dtypes import dtype_note, restored

_EXACT_KEY = b"dagwire.pandas"
_TIME_INDEXES = (pd.DatetimeIndex, pd.TimedeltaIndex)


class PandasFrames(Kind):
    """Writes and reads a `pandas.DataFrame`."""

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
        # Arrow warns when it would change a value, and `_prove` refuses such a frame.
        with warnings.catch_warnings(action="ignore"):
            table = pa.Table.from_pandas(frame)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise _refusal(frame, error) from None
    parts = zip(table.column_names, table, _parts(frame), strict=True)
    exact = {
        "dtypes": {
            name: dtype_note(subject, sent, column) for name, column, (subject, sent) in parts
        },
        "freq": frame.index.freqstr if isinstance(frame.index, _TIME_INDEXES) else None,
        "labels": _labels_note(frame.columns),
    }
    described = table.schema.pandas_metadata
    if frame.columns.nlevels == 1 and not pd.api.types.is_numeric_dtype(frame.columns):
        # Arrow cannot read back what it writes about some labels, such as categories.
        described["column_indexes"] = []
    metadata = {b"pandas": json.dumps(described), _EXACT_KEY: json.dumps(exact)}
    return table.replace_schema_metadata(table.schema.metadata | metadata)


def _labels_note(labels: Any) -> list[Any]:
    """Return what `_labels` needs to give back the names of a frame's columns."""
    name = labels.name if isinstance(labels.name, str) else None
    if isinstance(labels, pd.RangeIndex):
        return ["range", name, labels.start, labels.stop, labels.step]
    is_text = labels.dtype.name in ("object", "str") and set(map(type, labels)) <= {str}
    if is_text and labels.nlevels == 1:
        return ["text", name, labels.dtype.name]
    try:
        table = arrow_tables.checked(_to_arrow(pd.DataFrame(index=labels)), None)
    except UnfitTableError:
        listed = ", ".join(map(repr, {type(label): label for label in labels}.values()))
        raise UnfitTableError(f"column names like {listed} cannot be kept; use text") from None
    return ["frame", b64encode(arrow_tables.as_parquet(table)).decode()]


def _labels(note: list[Any], fields: list[str]) -> Any:
    match note:
        case ["range", name, *bounds]:
            return pd.RangeIndex(*bounds, name=name)
        case ["text", name, dtype]:
            return pd.Index(fields, dtype, name=name)
    return _to_pandas(
        arrow_tables.read_table(pa.BufferReader(b64decode(note[1])), None), None
    ).index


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


def _to_pandas(table: Any, columns: Schema | None) -> Any:
    index_fields = arrow_tables.index_fields(table.schema)
    if columns:
        table = arrow_tables.selected(table, columns, index_fields)
    if _EXACT_KEY not in (table.schema.metadata or {}):
        return table.to_pandas()
    exact = json.loads(table.schema.metadata[_EXACT_KEY])
    notes = {name: note for name in table.column_names if (note := exact["dtypes"].get(name))}
    arrays = {name: restored(table[name], note) for name, note in notes.items()}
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
    sent_fields = [name for name in exact["dtypes"] if name not in index_fields]
    labels = _labels(exact["labels"], sent_fields)
    if data_fields == sent_fields:
        frame.columns = labels
    elif columns:
        frame.columns = pd.Index(data_fields, name=labels.name)
    return frame


def _without(table: Any, names: list[str]) -> Any:
    """Return the table with cheap blanks in these columns, which Arrow then need not convert."""
    described = table.schema.pandas_metadata | {"column_indexes": []}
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
    # Arrow stores a RangeIndex as the start, stop and step of the whole frame.
    if isinstance(sent.index, pd.RangeIndex):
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
