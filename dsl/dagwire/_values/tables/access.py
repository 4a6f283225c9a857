"""How a form reaches the store of the task that is running."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from dagwire._values.tables.column_types import Schema
    from dagwire._values.tables.reference import Reference


class StoreAccess(ABC):
    """Writes and reads stored values. `kind` is a name such as `polars.DataFrame`."""

    @abstractmethod
    def put(self, kind: str, value: Any, columns: Schema | None) -> Reference:
        """Check and store a value, and return its reference."""

    @abstractmethod
    def get(self, kind: str, reference: Reference, columns: Schema | None) -> Any:
        """Return the value that a reference stands for, with only these columns."""


ACCESS: ContextVar[StoreAccess | None] = ContextVar("store_access", default=None)

Extent: TypeAlias = Literal["declared", "whole", "nothing"]
EXTENT: ContextVar[Extent] = ContextVar("extent", default="declared")
"""How much of a stored value is read. With "nothing", decoding gives an `Unread`."""


@contextmanager
def using(access: StoreAccess, extent: Extent = "declared") -> Iterator[None]:
    """Encode and decode tables through `access` inside this block."""
    access_token, extent_token = ACCESS.set(access), EXTENT.set(extent)
    try:
        yield
    finally:
        EXTENT.reset(extent_token)
        ACCESS.reset(access_token)


class Unread:
    """Keeps the place of a stored value that is only passed on. It encodes as its reference."""

    __slots__ = ("cls", "reference")

    def __init__(self, cls: type, reference: Reference) -> None:
        self.cls, self.reference = cls, reference
