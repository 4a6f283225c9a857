"""Runs a batch's items at the same time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


def map_on_threads(function: Callable[[int], T], indexes: range, threads: int) -> list[T]:
    """Return `function` of each index, in order, with up to `threads` calls running at once.

    A `ThreadPoolExecutor` would keep the process alive, after Ctrl-C, until every call has ended.
    """
    if threads == 1:
        return list(map(function, indexes))
    results: dict[int, T] = {}
    errors: list[BaseException] = []
    pending, lock = iter(indexes), threading.Lock()

    def work() -> None:
        try:
            while not errors:
                with lock:
                    index = next(pending, None)
                if index is None:
                    return
                results[index] = function(index)
        except BaseException as error:
            errors.append(error)

    workers = [
        threading.Thread(target=copy_context().run, args=(work,), daemon=True)
        for _ in indexes[:threads]
    ]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    except BaseException as error:
        errors.append(error)
        raise
    if errors:
        raise errors[0]
    return [results[index] for index in indexes]
