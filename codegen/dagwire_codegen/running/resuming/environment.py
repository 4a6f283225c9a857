"""Notices which environment variables are read while a task runs, also by its libraries."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

ALL_NAMES = "="
"""Stands for the list of names, which code reads by going through them. No variable has it."""

_SET_BY_THE_SHELL = frozenset({"_", "OLDPWD", "SHLVL"})
_PLAIN: Any = type(os.environ)
_listeners: list[Callable[[str], None]] = []
_lock = Lock()


class _Watched(_PLAIN):  # type: ignore[misc]
    def __getitem__(self, name: str) -> str:
        _tell(name)
        value: str = super().__getitem__(name)
        return value

    def __iter__(self) -> Iterator[str]:
        _tell(ALL_NAMES)
        names: Iterator[str] = super().__iter__()
        return names


def environment_now() -> dict[str, str]:
    """Return the variables that count, with their names under `ALL_NAMES`."""
    values = {name: value for name, value in os.environ.items() if _counts(name)}
    return values | {ALL_NAMES: " ".join(sorted(values))}


@contextmanager
def watching_environment(listener: Callable[[str], None]) -> Iterator[None]:
    """Give `listener` the name of each variable that any thread reads meanwhile."""
    with _lock:
        _listeners.append(listener)
        if type(os.environ) is _PLAIN:
            os.environ.__class__ = _Watched
    try:
        yield
    finally:
        with _lock:
            _listeners.remove(listener)
            if not _listeners and type(os.environ) is _Watched:
                os.environ.__class__ = _PLAIN


def _tell(name: object) -> None:
    if isinstance(name, str) and _counts(name):
        for listener in tuple(_listeners):
            listener(name)


def _counts(name: str) -> bool:
    # Variables and Connections are watched as such, and `--operators` changes Airflow's settings.
    return name not in _SET_BY_THE_SHELL and not name.startswith("AIRFLOW")
