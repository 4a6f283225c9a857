"""The forms of stored values, and of a path in a store."""

from __future__ import annotations

import sys
from typing import Any, get_args
from urllib.parse import urlsplit

from dagwire._values import types
from dagwire._values.form import READING_BACK, Form, Sending
from dagwire._values.mismatch import (
    UnfitTableError,
    UnsupportedTypeError,
    ValueMismatchError,
    expected,
    expected_json,
)
from dagwire._values.notes import plain_copy
from dagwire._values.scalars import instance_of
from dagwire._values.tables.access import ACCESS, EXTENT, StoreAccess, Unread
from dagwire._values.tables.column_types import columns_in, schema_of
from dagwire._values.tables.kind import TABLES, kind_named, stored_class
from dagwire._values.tables.reference import TYPE_KEY


def stored_form(annotation: Any, *, has_codec: bool) -> StoredForm | None:
    """Return the form for a stored class, or None for another type. Checks its `Columns`."""
    cls, columns = types.class_of(annotation), columns_in(annotation)
    found = stored_class(cls) if isinstance(cls, type) and not has_codec else None
    if columns and not types.is_union(annotation) and not (found and found[0] in TABLES):
        why = "a class with a registered codec" if has_codec else types.type_name(annotation)
        fix = "put it on a pandas or polars frame or an Arrow table"
        raise UnsupportedTypeError(f"Columns() cannot describe {why}", fix)
    if found and found[1] is not cls:
        fix = f"declare it as {found[0]}, or teach dagwire this class with register_codec()"
        raise UnsupportedTypeError(f"a {cls.__name__} would arrive as a plain {found[0]}", fix)
    return StoredForm(found[0], annotation) if found else None


class StoredForm(Form):
    """A table, an array or a file. It is written once, and its sender never reads it back."""

    json_kinds = (dict,)

    def __init__(self, kind: str, annotation: Any) -> None:
        self._cls = types.class_of(annotation)
        self.name, self.classes = kind, (self._cls,)
        columns = columns_in(annotation)
        self._columns = schema_of(columns) if columns else None
        # The last argument of `NDArray[np.float64]` is `np.dtype[np.float64]`.
        dtype = get_args(types.bare(annotation))[-1:]
        scalars = [types.class_of(m) for d in dtype for a in get_args(d) for m in types.members(a)]
        is_known = all(isinstance(each, type) and each is not Any for each in scalars)
        self._scalars = tuple(scalars) if is_known else ()

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is Unread and value.cls is self._cls:
            return dict(value.reference)
        if not isinstance(value, self._cls):
            error = expected(self.name, value)
            other = stored_class(type(value))
            error.what = f"expected {self.name}, got {other[0]}" if other else error.what
            raise error
        if type(value) is not self._cls:
            raise UnfitTableError(f"this {type(value).__name__} would arrive as a {self.name}")
        self._check_dtype(value)
        if id(value) not in sending.written:
            sending.written[id(value)] = value, _access().put(self.name, value, self._columns)
        elif self._columns:
            kind_named(self.name).pack(value, self._columns, to_hold=False)
        return dict(sending.written[id(value)][1])

    def decode(self, encoded: Any) -> Any:
        plain = plain_copy(encoded)
        if sending := READING_BACK.get():
            for value, reference in sending.written.values():
                if reference == plain:
                    return value
        if type(plain) is str:  # From an operator, or from the command line.
            plain = {TYPE_KEY: self.name, "url": plain}
        if type(plain) is not dict or type(plain.get("url")) is not str:
            raise expected_json(f"reference to a {self.name}", plain)
        if EXTENT.get() == "nothing":
            return Unread(self._cls, plain)
        value = _access().get(
            self.name, plain, self._columns if EXTENT.get() == "declared" else None
        )
        self._check_dtype(value)
        return value

    def _check_dtype(self, array: Any) -> None:
        if self._scalars and not issubclass(array.dtype.type, self._scalars):
            wanted = " | ".join(scalar.__name__ for scalar in self._scalars)
            raise UnfitTableError(f"expected an array of {wanted}, got one of {array.dtype}")


def _access() -> StoreAccess:
    if access := ACCESS.get():
        return access
    raise UnfitTableError("a table, an array or a File can only come from a running task")


def is_upath(cls: type) -> bool:
    """Return whether `cls` is universal-pathlib's `UPath`, or one of its classes."""
    module = sys.modules.get("upath")
    return module is not None and issubclass(cls, module.UPath)


class UPathForm(Form):
    """A `UPath`, as its URL. Its options, which hold the credentials, stay behind."""

    json_kinds = (str,)

    def __init__(self, cls: type) -> None:
        self.name, self.classes = cls.__name__, (cls,)

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        instance_of(self.classes, self.name, value)
        url, options = str(value), value.storage_options
        if "::" in url or options.keys() & {"fo", "target_protocol"}:
            raise ValueMismatchError("a path inside another file system has no URL of its own")
        if "host" in options:
            host = f"[{options['host']}]" if ":" in options["host"] else options["host"]
            port = f":{options['port']}" if options.get("port") else ""
            url = f"{value.protocol}://{host}{port}/{value.path.lstrip('/')}"
        if value.protocol and urlsplit(url).password:
            raise ValueMismatchError("this URL holds a password; keep that in a Connection")
        return url

    def decode(self, encoded: Any) -> Any:
        url = plain_copy(encoded)
        if type(url) is not str:
            raise expected_json("str", url)
        try:
            return sys.modules["upath"].UPath(url)
        except ValueError as error:
            raise ValueMismatchError(str(error)) from None
