"""Ends the process."""

from __future__ import annotations

import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

POOL_GRACE_SECONDS = 2.0


def leave(status: int, *, clean_up: bool = True) -> NoReturn:
    """Exit as Python does, but without waiting for threads that the task left running."""
    try:
        if clean_up:
            _shut_down_pools()
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
    finally:
        os._exit(status)


def _shut_down_pools() -> None:
    """Stop the pools of threads and processes that are still open.

    Pools register this with `threading`, which runs it before the `atexit` hooks. Without it, the
    hook of `multiprocessing` would wait for a pool's idle workers for ever.
    """
    threading = sys.modules.get("threading")
    if threading is None:
        return
    # Each hook waits for its pool's unfinished work, so each gets a thread and a time limit.
    hooks = [threading.Thread(target=hook, daemon=True) for hook in threading._threading_atexits]
    deadline = time.monotonic() + POOL_GRACE_SECONDS
    for hook in hooks:
        hook.start()
    for hook in hooks:
        hook.join(deadline - time.monotonic())
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and any(hook.is_alive() for hook in hooks):
        for child in multiprocessing.active_children():
            child.terminate()
