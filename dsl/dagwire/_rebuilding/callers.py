"""Finds the user's own code on the stack, and the library through which it made a call."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import NamedTuple

from dagwire._sites import CallSite, is_our_frame, is_standard, is_users

_STAND_INS = "dagwire._rebuilding.side_effects"
"""In a trial, this module's functions take the place of `open`, `__import__` and others."""


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield the frame and its callers, innermost first, as they would be outside a trial."""
    while frame:
        if frame.f_globals.get("__name__") != _STAND_INS:
            yield frame
        frame = frame.f_back


def importing_frame() -> FrameType | None:
    """Return the frame of the module whose top-level code is running now."""
    return next((f for f in stack(sys._getframe()) if f.f_code.co_name == "<module>"), None)


class Caller(NamedTuple):
    """The user's line and the library behind a call. Both are None if dagwire made it itself."""

    site: CallSite | None
    """The user's line that made the call, itself or by calling a library."""
    library: str | None
    """The module of the innermost library on the way, if there is one."""


def caller_of(start: FrameType | None, is_own: Callable[[str], bool] = is_users) -> Caller:
    """Return who caused `start` to run. Importing a library does not count as calling it."""
    library = None
    for frame in stack(start):
        path = frame.f_code.co_filename
        if is_our_frame(frame) or path.startswith("<frozen importlib"):
            break
        if is_own(path):
            return Caller(CallSite(frame.f_code, frame.f_lasti), library)
        if library is None and not is_standard(path):
            library = str(frame.f_globals.get("__name__"))
    return Caller(None, library)
