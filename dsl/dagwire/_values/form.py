"""The base of every form: how the values of one declared type are encoded and decoded."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextvars import ContextVar
from typing import Any, Literal, TypeAlias

from dagwire._values.mismatch import LimitError, ValueMismatchError
from dagwire._values.sameness import require_same

MAX_DEPTH = 100
"""Airflow's own validation of JSON gives up not far above this."""
MAX_VALUE_BYTES = 256 * 2**20

Subclasses: TypeAlias = Literal["widen", "keep", "refuse"]
"""What becomes of a subclass of a scalar or a sequence, such as an enum where `str` is declared."""

JSON_KINDS = (bool, int, float, str, list, dict)


class Form(ABC):
    """Checks and encodes the values of one type, and rebuilds them."""

    name: str
    """The type, as an error names it."""
    classes: tuple[type, ...] = (object,)
    """The classes of the values that it takes. A union chooses its member by them."""
    json_kinds: tuple[type, ...] = JSON_KINDS
    """The kinds of JSON that it writes."""
    reads_as_is: type | None = None
    """The class of JSON value that decodes to itself, which saves a container one call."""

    @abstractmethod
    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        """Return JSON, with notes where it needs them. Raises ValueMismatchError."""

    @abstractmethod
    def decode(self, encoded: Any) -> Any:
        """Return a new value, which shares nothing with `encoded`. Raises ValueMismatchError."""

    def encode_all(self, values: list[Any], sending: Sending) -> list[Any] | None:
        """Encode a list's items all at once, or return None if they must go one by one."""
        return None

    def decode_all(self, items: list[Any]) -> list[Any] | None:
        """Decode a list's items all at once, or return None if they must go one by one."""
        return None


class Sending:
    """What one call of `Codec.encode` keeps while it walks the value."""

    def __init__(
        self, *, widens: bool = False, subclasses: Subclasses = "widen", omits_unset: bool = False
    ) -> None:
        self.omits_unset = omits_unset
        """A model's unset fields are left out, for a reader that gets no notes."""
        self.subclasses = subclasses
        self.widens = widens
        """The receiver declared a wider type than the sender, so a datetime may become a date."""
        self.bytes_left = MAX_VALUE_BYTES
        """Counted during the walk, so that a huge value is refused before it is copied."""
        self.written: dict[int, tuple[object, Any]] = {}
        """By `id`, each value that went to a store, and the reference that stands for it."""

    def spend(self, size: int) -> None:
        """Count `size` bytes of JSON. Raises ValueMismatchError past the limit."""
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise too_large()

    def read_back(self, form: Form, encoded: Any) -> Any:
        """Decode `encoded` as a receiver would, but without reading from any store."""
        token = READING_BACK.set(self)
        try:
            return form.decode(encoded)
        finally:
            READING_BACK.reset(token)

    def prove(self, form: Form, encoded: Any, value: object) -> None:
        """Raise ValueMismatchError unless `encoded` reads back as `value`."""
        require_same(value, self.read_back(form, encoded))

    def reads_back(self, form: Form, encoded: Any, value: object) -> bool:
        """Return whether `encoded` reads back as `value`."""
        try:
            self.prove(form, encoded, value)
        except ValueMismatchError:
            return False
        return True


READING_BACK: ContextVar[Sending | None] = ContextVar("reading_back", default=None)


def deeper(depth: int) -> int:
    """Return the depth of a value's parts. Raises ValueMismatchError past the limit."""
    if depth >= MAX_DEPTH:
        raise LimitError(f"it contains itself, or is nested over {MAX_DEPTH} levels deep")
    return depth + 1


def too_large() -> ValueMismatchError:
    """Return the error for a value that is past the size limit."""
    return LimitError(
        f"its JSON is over the limit of {MAX_VALUE_BYTES >> 20} MiB; "
        "return the data as a table or a File, which go to the Dag's store"
    )
