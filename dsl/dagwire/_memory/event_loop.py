"""Hides the caller's event loop from tasks, which on Airflow start with none."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def outside_event_loop() -> Iterator[None]:
    """Let the block call `asyncio.run`, even in a notebook or an async test.

    The caller's loop is blocked until the block ends in any case, so it misses nothing.
    """
    asyncio = sys.modules.get("asyncio")  # No loop can be running if it was never imported.
    loop = asyncio._get_running_loop() if asyncio else None
    if asyncio is None or loop is None:
        yield
        return
    if task := asyncio.current_task():
        asyncio._leave_task(loop, task)
    asyncio._set_running_loop(None)
    asyncio.set_event_loop(None)
    try:
        yield
    finally:
        asyncio.set_event_loop(loop)
        asyncio._set_running_loop(loop)
        if task:
            asyncio._enter_task(loop, task)
