"""Noticing when a project's own code reads the environment while its Dags are built."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from dagwire._sites import CallSite, Span, is_ours

_PLUMBING = ("os", "collections.abc", "_collections_abc")
# How the variables start that a library reads for itself, and whose values cannot reach a Dag.
_OWN_SETTINGS = {
    "pydantic": ("PYDANTIC_",),
    "gettext": ("LANG", "LC_"),  # This and the next two, for every argparse.ArgumentParser().
    "shutil": ("COLUMNS", "LINES"),
    "_colorize": ("PYTHON_COLORS", "NO_COLOR", "FORCE_COLOR", "TERM"),
}


class Reading(NamedTuple):
    place: Span | None
    variable: str | None
    """None if the code went through all of them."""


@contextmanager
def watching_environment(project: str) -> Iterator[list[Reading]]:
    """The readings are there when the block ends."""
    seen: dict[CallSite | None, str | None] = {}

    def record(variable: str | bytes | None) -> None:
        name = None if variable is None else os.fsdecode(variable)
        for site in _responsible(sys._getframe(2), project, name):
            seen.setdefault(site, name)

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
        readings += [Reading(site and site.locate(), name) for site, name in seen.items()]


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    """From whatever asked for the variable outwards, without the plumbing in between."""
    while frame:
        generated = frame.f_code.co_filename == "<string>"  # Such as a dataclass's __init__.
        if not generated and frame.f_globals.get("__name__") not in _PLUMBING:
            yield frame
        frame = frame.f_back


def _responsible(start: FrameType, project: str, variable: str | None) -> list[CallSite | None]:
    """The project's line that led here, directly or by calling a library; not by importing one."""
    for depth, frame in enumerate(_callers(start)):
        if frame.f_code.co_filename.startswith(project + os.sep) and not _is_installed(frame):
            return [CallSite(frame.f_code, frame.f_lasti)]
        module = str(frame.f_globals.get("__name__"))
        if is_ours(module):
            # We called something of the user's that has no frame, such as a partial of os.getenv.
            ours_by_name = {"environ", "getenv"}.intersection(frame.f_code.co_names)
            return [None] if depth == 0 and not ours_by_name else []
        own_settings = _OWN_SETTINGS.get(module.partition(".")[0], ()) if depth == 0 else ()
        if module.startswith("importlib._bootstrap") or (variable or "").startswith(own_settings):
            break
    return []


def _is_installed(frame: FrameType) -> bool:
    """A virtual environment often lies inside the project's folder, and dagwire with it."""
    return "/site-packages/" in frame.f_code.co_filename or is_ours(frame.f_globals.get("__name__"))
