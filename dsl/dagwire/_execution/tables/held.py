"""The tables that the steps of a fused task hand to each other without writing them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from dagwire._execution.tables.places import Scratch
from dagwire._values.tables.reference import references_in

if TYPE_CHECKING:
    from dagwire._values.tables.kind import Parcel

MOST_BYTES_HELD = 512 * 2**20
"""Past this, the oldest tables are written, so that a long batch does not fill the memory."""


class HeldValue(NamedTuple):
    """A value whose reference has been given out, and whose file is not yet in the store."""

    parcel: Parcel | None
    path: str | None
    """For a value that cannot wait in memory: its file on this machine."""
    write: Callable[[], object]
    since: float


class Held:
    """The values that wait, by the URL that each will have. Threads may share it."""

    def __init__(self) -> None:
        self._values: dict[str, HeldValue] = {}
        self.scratch = Scratch()
        self._bytes = 0
        self._writing = threading.RLock()

    def add(
        self, url: str, parcel: Parcel | None, path: str | None, write: Callable[[], object]
    ) -> None:
        """Hold a value. `write` puts it into the store."""
        with self._writing:
            # The newest stays, however large: the next step is about to need it in memory.
            size = (parcel and parcel.memory) or 0
            while self._bytes and self._bytes + size > MOST_BYTES_HELD:
                self._write(next(iter(self._values)))
            self._values[url] = HeldValue(parcel, path, write, time.monotonic())
            self._bytes += size

    def get(self, url: str) -> HeldValue | None:
        """Return the value for a URL, or None if it is in the store."""
        return self._values.get(url)

    def shortest_wait(self, encoded: object) -> float | None:
        """Return the age in seconds of the newest held value in `encoded`, or None with none."""
        held = filter(None, (self.get(each["url"]) for each in references_in(encoded)))
        ages = [time.monotonic() - value.since for value in held] if self._values else []
        return min(ages, default=None)

    def write(self, encoded: object) -> None:
        """Write each held value that `encoded` refers to, before it leaves this process."""
        for reference in references_in(encoded) if self._values else ():
            self._write(reference["url"])

    def clear(self) -> None:
        """Let go of every value."""
        with self._writing:
            self._values.clear()
            self.scratch.remove()
            self._bytes = 0

    def _write(self, url: str) -> None:
        with self._writing:
            if value := self._values.get(url):
                value.write()
                del self._values[url]
                self._bytes -= (value.parcel and value.parcel.memory) or 0
