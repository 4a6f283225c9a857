"""Requests to Airflow's supervisor, over the task runner's own channel."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from airflow.sdk.execution_time import task_runner

from dagwire._execution.errors import ForkedClientError

_lock = threading.RLock()
_in_forked_child = False


@cache
def guard_forks() -> None:
    """Make a process that the task forks end on SIGTERM, and keep it off the task's channel."""

    def after_fork() -> None:
        global _in_forked_child
        _in_forked_child = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    os.register_at_fork(after_in_child=after_fork)


@contextmanager
def turn() -> Iterator[None]:
    """Let only this thread talk to the supervisor, and hold back interrupts until the block ends.

    Use it around anything that may send. Airflow takes the next reply for the answer to its
    request, so a reply that one thread left unread would go to another.
    """
    if _in_forked_child:
        raise ForkedClientError
    with _lock:
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGURG})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def send(message: Any) -> Any:
    """Send one request to the supervisor, and return its reply."""
    with turn():
        return task_runner.SUPERVISOR_COMMS.send(message)


def status_of(error: Exception) -> int | None:
    """Return the API server's HTTP status, if the error carries one."""
    if (response := getattr(error, "response", None)) is not None:  # Under `airflow dags test`.
        return int(response.status_code)
    detail = getattr(getattr(error, "error", None), "detail", None)
    return detail.get("status_code") if isinstance(detail, dict) else None
