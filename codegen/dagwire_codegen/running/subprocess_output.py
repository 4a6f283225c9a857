"""Masks what subprocesses and C libraries write straight to the process's descriptors."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from typing import Self

from dagwire._execution.secrets import masked
from dagwire_codegen.terminal.streams import diverted

_POLL_SECONDS = 0.05
_CHUNK = 1 << 20


class OutputFilter:
    """Catches what is written to `descriptors`, and passes it on with its secrets masked.

    The descriptors all lead to one place. After `start` they write to a nameless file, because a
    full pipe would for ever block a C library that keeps the GIL.
    """

    def __init__(
        self, descriptors: Sequence[int], secrets: Collection[str], shown: Callable[[str], None]
    ) -> None:
        self._descriptors, self._secrets, self._shown = descriptors, secrets, shown
        self._cleanup = ExitStack()
        self._lock = threading.RLock()
        self._pid = os.getpid()
        self._spool: int | None = None
        self._offset = 0
        self._held = ""

    def __enter__(self) -> Self:
        self.destination = os.dup(self._descriptors[0])
        self._cleanup.callback(os.close, self.destination)
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        """Begin to catch and mask the output. To call it again does nothing."""
        if os.getpid() != self._pid:
            return
        with self._lock, ExitStack() as stack:
            if self._spool is None:
                stopped = threading.Event()
                self._spool = stack.enter_context(tempfile.TemporaryFile("a+b")).fileno()
                stack.callback(self._finish, stopped)
                for descriptor in self._descriptors:
                    stack.enter_context(diverted(descriptor, self._spool))
                threading.Thread(target=self._follow, args=(stopped,), daemon=True).start()
                self._cleanup.push(stack.pop_all())

    def catch_up(self) -> None:
        """Pass on what has been written so far, so that what is printed next comes after it."""
        if self._spool is None or os.getpid() != self._pid:
            return
        with self._lock:
            if self._spool is None:
                return
            size = os.fstat(self._spool).st_size
            if size < self._offset:  # A shell's `> /dev/stderr` has emptied it.
                self._offset = 0
            while data := os.pread(self._spool, min(size - self._offset, _CHUNK), self._offset):
                self._offset += len(data)
                # One character for each byte, since a read may end inside a character.
                text, secrets = self._held + data.decode("latin-1"), self._bytewise_secrets()
                end = _safe_end(text, secrets)
                self._held = text[end:]
                self._write(masked(text[:end], secrets))

    def _bytewise_secrets(self) -> list[str]:
        return [secret.encode(errors="replace").decode("latin-1") for secret in [*self._secrets]]

    def _follow(self, stopped: threading.Event) -> None:
        while not stopped.wait(_POLL_SECONDS):
            self.catch_up()

    def _finish(self, stopped: threading.Event) -> None:
        stopped.set()
        with self._lock:
            self.catch_up()
            self._write(masked(self._held, self._bytewise_secrets()))
            self._spool = None

    def _write(self, text: str) -> None:
        self._shown(text)
        with suppress(BrokenPipeError), open(self.destination, "wb", closefd=False) as stream:
            stream.write(text.encode("latin-1"))


def _safe_end(text: str, secrets: Sequence[str]) -> int:
    """Return how much of `text` can be passed on, as it holds no start of an unfinished secret."""
    end = len(text)
    start, longest = end - 1, max(map(len, secrets), default=0)
    while start >= 0 and start > end - longest:
        for secret in secrets:
            if start + len(secret) > end and secret.startswith(text[start : start + len(secret)]):
                end = start
        start -= 1
    return end
