"""What a fused task remembers of its work, in its state store, so that it can go on later."""

from __future__ import annotations

import logging
import threading
import zlib
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from dagwire._execution.state import TaskStateStore
    from dagwire._execution.tables.held import Held
    from dagwire._fusing.outside import Outside

SECONDS_BETWEEN_SAVES = 1.0
SECONDS_TO_HOLD_A_TABLE = 30.0
"""A crash costs at most about this much work, and steps that end sooner write no table."""
_HEAD_KEY = "dagwire.progress"
_MOST_IN_HEAD = 32_000
"""Newer lines stay in the head, so a short journal is one value that one request replaces."""
_SMALL_CHUNK = 60_000
"""Airflow warns of a value over 64 KiB by default."""
_MOST_CHUNKS_IN_A_SAVE = 16
_LARGE_CHUNK = 4_000_000

InstanceKey: TypeAlias = tuple[str, int, int]
"""The step's id, its item's index and its loop's pass."""


class Entry(Struct, array_like=True, omit_defaults=True):
    """How the latest attempt at one step, for one item, has ended."""

    key: InstanceKey
    state: str
    task_try: int
    """The try of the Airflow task in which it ended."""
    xcoms: dict[str, Any] = {}
    retries: int = 0
    """How many it has used, over all the task's tries."""
    details: dict[str, Any] = {}
    """What only some entries have: tasks to skip, asset events, or what it is waiting for."""


_DECODER = msgspec.json.Decoder(Entry)


class _Head(Struct):
    """The record under the journal's main key: its newest lines, and what they depend on."""

    inputs: str
    """A digest of the task's inputs. Work that was done on other inputs is of no use."""
    variables: str
    task_try: int
    upstreams: str = ""
    """Set with `code` by the first save, so that a short task makes no request for it."""
    code: dict[str, str] = {}
    chunks: int = 0
    lines: str = ""


class Journal:
    """The entries of one task instance. They are saved by time, never with a request for each.

    The store holds them as lines of JSON: older ones compressed in numbered chunks, and the newest
    in the head. The head is written last and counts the chunks, so a save that is cut short does
    no harm.
    """

    def __init__(self, store: TaskStateStore | None, outside: Outside, task_try: int, held: Held):
        self.entries: dict[InstanceKey, Entry] = {}
        self._store, self._outside, self._held = store, outside, held
        self._head = _Head(outside.inputs_digest(), outside.variables_digest(), task_try)
        self._unsaved: list[Entry] = []
        self._is_stored = False
        self._most_chunks = 0
        self._saving = threading.RLock()

    @property
    def outlives_process(self) -> bool:
        """False where Airflow has no state store."""
        return self._store is not None

    def load(self, handed_over: str | None) -> bool:
        """Read what earlier processes have saved. Return False if that is out of date.

        `handed_over` is what `as_text` gave in an earlier try. It is used if the store is empty.
        """
        head = self._store and self._store.get(_HEAD_KEY, _Head, default=None)
        if not (self._store and head):
            return handed_over is None or self._adopt(msgspec.json.decode(handed_over, type=_Head))
        self._is_stored, self._most_chunks, own = True, head.chunks, self._head
        chunks = [self._store.get(_chunk_key(n), str, default=None) for n in range(head.chunks)]
        if None in chunks:  # The oldest have expired.
            self.erase()
            return False
        blocks = "".join(filter(None, chunks)).split()
        text = "".join(zlib.decompress(b64decode(block)).decode() for block in blocks) + head.lines
        entries = {entry.key: entry for entry in _DECODER.decode_lines(text)}
        if not self._still_holds(head, entries.values()):
            self.erase()
            return False
        self.entries, own.chunks, own.lines = entries, head.chunks, head.lines
        if head.task_try == own.task_try:
            own.upstreams, own.code = head.upstreams, head.code
        return True

    def _still_holds(self, head: _Head, entries: Collection[Entry]) -> bool:
        own, outside = self._head, self._outside
        if head.inputs != own.inputs:
            return False
        if head.task_try == own.task_try:  # A Variable may have been set by one of the steps.
            return True
        # If only a failed step's code has changed, its successful items are kept. Airflow does the
        # same when only failed tasks are cleared.
        mended = {entry.key[0] for entry in entries if entry.state == "failed"}
        kept = {entry.key[0] for entry in entries} - mended
        return (
            head.variables == own.variables
            and all(head.code.get(step) == outside.code_digests.get(step) for step in kept)
            and head.upstreams == outside.upstreams_digest
        )

    def _adopt(self, head: _Head) -> bool:
        entries = _DECODER.decode_lines(head.lines)
        if holds := self._still_holds(head, entries):
            for entry in entries:
                self.add(entry)
        return holds

    def _new_head(self) -> _Head:
        head, outside = msgspec.structs.replace(self._head), self._outside
        if not head.upstreams:
            head.upstreams, head.code = outside.upstreams_digest, outside.code_digests
        return head

    def as_text(self) -> str:
        """Return the whole journal, for `load` in a later try."""
        self._held.write([entry.xcoms for entry in self.entries.values()])
        whole = self._new_head()
        whole.chunks, whole.lines = 0, _lines(self.entries.values())
        return msgspec.json.encode(whole).decode()

    def add(self, entry: Entry) -> None:
        """Replace the instance's last entry with this one. The next save stores it."""
        self.entries[entry.key] = entry
        self._unsaved.append(entry)

    def save(self, *, holds_tables: bool = False) -> None:
        """Write the entries that were added since the last save, and first their tables.

        With `holds_tables`, stop at the first entry with a table that is new and not yet written.
        """
        with self._saving:
            entries = self._unsaved[:]
            if holds_tables:
                entries = list(takewhile(self._is_due, entries))
            if not (entries and self._store):
                return
            self._held.write([entry.xcoms for entry in entries])
            head = self._new_head()
            head.lines += _lines(entries)
            if len(head.lines) > _MOST_IN_HEAD:
                for chunk in _as_chunks(head.lines):
                    self._store.set(_chunk_key(head.chunks), chunk)
                    head.chunks += 1
                head.lines, self._most_chunks = "", head.chunks
            self._is_stored = True
            self._store.set(_HEAD_KEY, head)
            self._head = head
            del self._unsaved[: len(entries)]

    def _is_due(self, entry: Entry) -> bool:
        wait = self._held.shortest_wait(entry.xcoms)
        return wait is None or wait >= SECONDS_TO_HOLD_A_TABLE

    @contextmanager
    def saving_by_time(self) -> Iterator[None]:
        """Save on another thread, so that a long step does not hold back the steps before it."""
        ended = threading.Event()

        def keep_saving() -> None:
            while not ended.wait(SECONDS_BETWEEN_SAVES):
                try:
                    self.save(holds_tables=True)
                except Exception as error:  # The entries stay, and the next save takes them.
                    logging.getLogger("dagwire").warning("Cannot save the progress: %s", error)

        thread = threading.Thread(target=keep_saving, name="dagwire-progress", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def erase(self, *, whole_store: bool = False) -> None:
        """Remove the journal from the store. `whole_store` does so in one request."""
        if self._store and self._is_stored:
            if whole_store:
                self._store.clear()
            else:
                for key in (_HEAD_KEY, *map(_chunk_key, range(self._most_chunks))):
                    self._store.delete(key)
        self._is_stored, self._most_chunks = False, 0


def _lines(entries: Iterable[Entry]) -> str:
    return msgspec.json.Encoder().encode_lines(list(entries)).decode()


def _as_chunks(lines: str) -> list[str]:
    """Compress the lines into one line of text, and cut that into values for the store."""
    block = b64encode(zlib.compress(lines.encode(), level=1)).decode() + "\n"
    size = _SMALL_CHUNK if len(block) <= _SMALL_CHUNK * _MOST_CHUNKS_IN_A_SAVE else _LARGE_CHUNK
    return [block[start : start + size] for start in range(0, len(block), size)]


def _chunk_key(number: int) -> str:
    return f"{_HEAD_KEY}.{number}"
