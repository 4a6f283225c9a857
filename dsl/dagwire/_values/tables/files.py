"""A `File`, stored as it is."""

from __future__ import annotations

import shutil
from typing import Any

from dagwire._values.mismatch import UnfitTableError
from dagwire._values.tables.column_types import Schema
from dagwire._values.tables.file import File
from dagwire._values.tables.kind import Kind, Parcel


class Files(Kind):
    """Copies a file."""

    format = "file"
    keeps_file_open = True

    def pack(self, value: File, columns: Schema | None, *, to_hold: bool) -> Parcel:
        if not value.path.is_file():
            why = "is not a regular file" if value.path.exists() else "does not exist"
            raise UnfitTableError(f"the file {value.path} {why}")
        return Parcel(value.path, {"name": value.path.name}, None)

    def write(self, contents: Any, path: str) -> dict[str, Any]:
        shutil.copyfile(contents, path)
        return {}

    def read(self, path: str, columns: Schema | None) -> File:
        return File(path)
