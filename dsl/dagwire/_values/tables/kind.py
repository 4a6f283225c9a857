"""The interface of each kind of table, array and file, and the lookup of a class's kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from dagwire._values.mismatch import UnfitTableError
from dagwire._values.tables.column_types import Schema
from dagwire._values.tables.reference import MOST_COLUMNS_NAMED

SAMPLE_ROWS = 8
"""A sender proves on this many rows that its types survive. The cost does not grow with a table."""

_KINDS = {
    "pandas.DataFrame": ("pandas_frames", "PandasFrames"),
    "polars.DataFrame": ("polars_frames", "PolarsFrames"),
    "polars.LazyFrame": ("polars_frames", "LazyFrames"),
    "pyarrow.Table": ("arrow_tables", "ArrowTables"),
    "numpy.ndarray": ("arrays", "Arrays"),
    "dagwire.File": ("files", "Files"),
}
TABLES = ("pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame", "pyarrow.Table")


class Parcel(NamedTuple):
    """A value that has been checked, and is ready to be written."""

    contents: Any
    facts: dict[str, Any]
    """What its reference says about it."""
    memory: int | None
    """About how many bytes it takes. None if it cannot wait in memory, as a query cannot."""


class MissingLibraryError(ImportError):
    """A kind of value cannot be stored, because a library is not installed."""

    def __init__(self, kind: str, library: str | None) -> None:
        super().__init__(kind, library)
        self.why = f"a {kind} needs {library} to cross an edge"
        self.fix = f"add {library} to the project's dependencies"

    def __str__(self) -> str:
        return f"{self.why}; {self.fix}"


class Kind(ABC):
    """Writes the values of one class to local files, and reads them back."""

    format = "parquet"
    keeps_file_open = False
    """Whether the value that `read` gives still needs the file."""

    @abstractmethod
    def pack(self, value: Any, columns: Schema | None, *, to_hold: bool) -> Parcel:
        """Check a value. Raises ValueMismatchError if it would not arrive as it is.

        With `to_hold`, later changes to the value do not reach the parcel.
        """

    @abstractmethod
    def write(self, contents: Any, path: str) -> dict[str, Any]:
        """Write a parcel's contents. Return the facts that are known only afterwards."""

    @abstractmethod
    def read(self, path: str, columns: Schema | None) -> Any:
        """Return the value in a file, with only these columns. Raises ValueMismatchError."""

    def unpack(self, contents: Any, columns: Schema | None) -> Any:
        """Return what `read` would, from a parcel that has waited in memory."""
        raise NotImplementedError(f"{type(self).__name__} cannot wait in memory")


def stored_class(cls: type) -> tuple[str, type] | None:
    """Return the stored class that `cls` is or extends, with its name. This imports nothing."""
    for base in cls.__mro__:
        name = f"{base.__module__.partition('.')[0]}.{base.__name__}"
        if name in _KINDS:
            return name, base
    return None


@cache
def kind_named(name: str) -> Kind:
    """Return the kind for a name that `stored_class` gave, and load its library."""
    module, cls = _KINDS[name]
    try:
        kind: Kind = getattr(import_module(f"{__package__}.{module}"), cls)()
    except ModuleNotFoundError as error:
        raise MissingLibraryError(name, error.name) from None
    return kind


def table_facts(rows: int, names: Sequence[object]) -> dict[str, Any]:
    """Return what a table's reference says about it."""
    return {"shape": [rows, len(names)], "columns": list(map(str, names[:MOST_COLUMNS_NAMED]))}


def blame_column(
    names: Sequence[str], attempt: Callable[[str], object], error: Exception
) -> Exception:
    """Return the error for a table that Parquet refuses, naming the column that fails alone."""
    for name in names:
        try:
            attempt(name)
        except Exception as own:
            return UnfitTableError(f"Parquet cannot hold the column {name!r}: {own}")
    return UnfitTableError(f"Parquet cannot hold this table: {error}")


def changed(subject: str, sent: object, arrived: object) -> UnfitTableError:
    """Return the error for a column whose type, or else whose values, would change."""
    how = "with other values" if str(sent) == str(arrived) else f"as {arrived}"
    return UnfitTableError(f"{subject} is {sent}, and would arrive {how}; give it another type")


def require_rows(rows: int, width: int) -> None:
    """Refuse a table whose number of rows a file could not keep."""
    if rows and not width:
        raise UnfitTableError(f"it has {rows:,} rows but no column, which Parquet cannot hold")
