"""Tells the user's own code from libraries and from dagwire, and finds it on the stack."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import NamedTuple

from dagwire._sites import CallSite, is_our_frame

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


def is_installed(path: str) -> bool:
    """Return whether the file belongs to an installed package."""
    return _INSTALLED[0] in path or _INSTALLED[1] in path


def is_standard(path: str) -> bool:
    """Return whether the code is Python's own, or has no file, like a dataclass's `__init__`."""
    return path.startswith(("<", _STANDARD_LIBRARY)) and not is_installed(path)


def is_users(path: str) -> bool:
    """Return whether the file is neither Python's nor an installed package's."""
    return not (is_standard(path) or is_installed(path))


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield the frame and its callers, innermost first."""
    while frame:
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
