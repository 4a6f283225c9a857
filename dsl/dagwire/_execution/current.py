"""Finding the running task from anywhere inside it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._execution.client import Client
    from dagwire._execution.context import Context

_current: ContextVar[tuple[Client, Context]] = ContextVar("dagwire_task")
_running: list[tuple[Client, Context]] = []


@contextmanager
def running(client: Client, context: Context) -> Iterator[None]:
    task = (client, context)
    token = _current.set(task)
    _running.append(task)
    try:
        yield
    finally:
        _running.remove(task)
        _current.reset(token)


def _task(asked: str) -> tuple[Client, Context]:
    if task := _current.get(None):
        return task
    # A thread that the body started has no context of its own.
    running = list(_running)
    if len(running) == 1:
        return running[0]
    if running:
        raise RuntimeError(
            f"several tasks are running, so {asked}() cannot tell whose thread this is"
        )
    raise RuntimeError(f"{asked}() works only while a task is running; try dagwire.testing.run")


def get_client() -> Client:
    """The running task's Client, from any depth and any thread."""
    return _task("get_client")[0]


def get_context() -> Context:
    """The running task's Context, from any depth and any thread."""
    return _task("get_context")[1]
