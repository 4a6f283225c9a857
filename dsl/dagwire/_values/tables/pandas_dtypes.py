"""The pandas dtypes that Arrow does not give back by itself, and how to restore them."""

from __future__ import annotations

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pandas.core.arrays.arrow.extension_types
import pyarrow as pa

from dagwire._values.mismatch import UnfitTableError, ValueMismatchError
from dagwire._values.sameness import require_same

_NULLS = {"NoneType": None, "float": np.nan, "NAType": pd.NA, "NaTType": pd.NaT}
_NULLABLE_ARRAYS = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_SAFE_OBJECTS = [{str}, {bytes}, {bool}, {int}, {float}, {date}, set()]
"""An object column of just one of these classes needs no comparison of its values."""


def dtype_note(subject: str, sent: Any, column: Any) -> list[Any] | None:
    """Return what `restored` needs for a dtype that Arrow would not give back by itself."""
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
            dtype_note(subject, dtype.categories, pa.chunked_array([column.chunk(0).dictionary])),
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
        for row, (sent, got) in enumerate(zip(values, restored(column, note), strict=True)):
            try:
                require_same(sent, got)
                if type(sent) is not type(got):
                    raise ValueMismatchError(
                        f"this {type(sent).__name__} would arrive as {type(got).__name__}"
                    )
                if isinstance(sent, np.ndarray) and sent.dtype != got.dtype:
                    raise ValueMismatchError(f"this {sent.dtype} array would arrive as {got.dtype}")
            except ValueMismatchError as error:
                raise UnfitTableError(f"in row {row} of {subject}, {error}") from None
    return note


def restored(column: Any, note: list[Any]) -> Any:
    """Return a column's values with the dtype that `dtype_note` described."""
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
            categories = restored(values, inner) if inner else values.to_pandas().array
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
