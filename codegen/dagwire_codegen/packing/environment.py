"""Noticing when a project's own code reads the environment while its Dags are built."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from dagwire._sites import CallSite, Span, is_ours


class Reading(NamedTuple):
    place: Span
    variable: str | None
    """None if the code went through all of them."""


@contextmanager
def watching_environment(project: str) -> Iterator[list[Reading]]:
    """The readings are there when the block ends."""
    seen: dict[CallSite, str | None] = {}

    def record(variable: str | bytes | None) -> None:
        if site := _project_caller(sys._getframe(2), project):
            seen.setdefault(site, None if variable is None else os.fsdecode(variable))

    ordinary: Any = type(os.environ)

    # Changing the class, not the object, also catches `from os import environ` and os.getenv.
    class Watched(ordinary):  # type: ignore[misc]
        def __getitem__(self, key: Any) -> Any:
            record(key)
            return super().__getitem__(key)

        def __iter__(self) -> Any:
            record(None)
            return super().__iter__()

    readings: list[Reading] = []
    os.environ.__class__ = os.environb.__class__ = Watched
    try:
        yield readings
    finally:
        os.environ.__class__ = os.environb.__class__ = ordinary
        readings += [Reading(site.locate(), variable) for site, variable in seen.items()]


def _project_caller(frame: FrameType | None, project: str) -> CallSite | None:
    """The project's line that led here, directly or by calling a library; not by importing one."""
    while frame:
        if frame.f_code.co_filename.startswith(project + os.sep) and not _is_installed(frame):
            return CallSite(frame.f_code, frame.f_lasti)
        module = frame.f_globals.get("__name__")
        if is_ours(module) or str(module).startswith("importlib._bootstrap"):
            return None
        frame = frame.f_back
    return None


def _is_installed(frame: FrameType) -> bool:
    """A virtual environment often lies inside the project's folder, and dagwire with it."""
    return "/site-packages/" in frame.f_code.co_filename or is_ours(frame.f_globals.get("__name__"))
