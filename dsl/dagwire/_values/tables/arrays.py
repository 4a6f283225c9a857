"""numpy arrays, stored in numpy's own format."""

from __future__ import annotations

from typing import Any

import numpy as np

from dagwire._values.mismatch import UnfitTableError
from dagwire._values.tables.column_types import Schema
from dagwire._values.tables.kind import Kind, Parcel


class Arrays(Kind):
    """Writes and reads `.npy` files, never with pickle."""

    format = "npy"

    def pack(self, value: Any, columns: Schema | None, *, to_hold: bool) -> Parcel:
        dtype = value.dtype
        if dtype.hasobject or dtype.metadata or dtype.isbuiltin == 2:
            fields = [name for name in dtype.names or () if dtype[name].hasobject]
            subject = f"the field {fields[0]!r}" if fields else f"an array of {dtype}"
            raise UnfitTableError(f"only pickle could store {subject}; give it a plain dtype")
        contents = value.copy(order="A") if to_hold else value
        return Parcel(contents, {"shape": list(value.shape)}, value.nbytes)

    def write(self, contents: Any, path: str) -> dict[str, Any]:
        with open(path, "wb") as file:
            np.save(file, contents, allow_pickle=False)
        return {}

    def read(self, path: str, columns: Schema | None) -> Any:
        with open(path, "rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def unpack(self, contents: Any, columns: Schema | None) -> Any:
        return contents.copy(order="A")
