"""Finds the running task from anywhere inside it."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING

from dagwire._values.tables.access import ACCESS

if TYPE_CHECKING:
    from dagwire._execution.client import Client
    from dagwire._execution.context import Context

_current: ContextVar[tuple[Client, Context]] = ContextVar("dagwire_task")
_running: list[tuple[Client, Context]] = []


class running:  # A class, since it is quicker than a generator for each item of a batch.
    """Makes `get_client` and `get_context` give this client and context, inside a `with` block.

    Tables are written to and read from the client's store.
    """

    __slots__ = ("_access_token", "_task", "_token")

    def __init__(self, client: Client, context: Context) -> None:
        self._task = (client, context)

    def __enter__(self) -> None:
        self._token = _current.set(self._task)
        self._access_token = ACCESS.set(self._task[0]._store)
        _running.append(self._task)

    def __exit__(self, *error: object) -> None:
        _running.remove(self._task)
        ACCESS.reset(self._access_token)
        _current.reset(self._token)


def _task(asked: str) -> tuple[Client, Context]:
    if task := _current.get(None):
        return task
    # A thread that the body started has no context of its own.
    tasks = list(_running)
    if len(tasks) == 1:
        return tasks[0]
    if tasks:
        raise RuntimeError(
            f"several tasks are running, so {asked}() cannot tell whose thread this is"
        )
    raise RuntimeError(f"{asked}() works only while a task is running; try dagwire.testing.run")


def get_client() -> Client:
    """Return the running task's Client. It works at any depth of calls, and on any thread."""
    return _task("get_client")[0]


def get_context() -> Context:
    """Return the running task's Context. It works at any depth of calls, and on any thread."""
    return _task("get_context")[1]
