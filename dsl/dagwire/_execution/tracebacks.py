"""Formats a task's exception with only the user's frames."""

from __future__ import annotations

import re
from traceback import StackSummary, TracebackException
from types import TracebackType

from dagwire._problems import user_frames

_PRIVATE_MODULE = re.compile(r"^dagwire\._[a-z_.]+\.(?=[A-Z])", re.MULTILINE)


def format_error(error: BaseException) -> str:
    """Return the text of the error's traceback, without dagwire's frames and private modules."""
    summary = TracebackException.from_exception(error)
    pending = [(summary, error)]
    while pending:
        shown, original = pending.pop()
        shown.stack = _user_stack(shown.stack, original.__traceback__)
        linked = [
            (shown.__cause__, original.__cause__),
            (shown.__context__, original.__context__),
            *zip(shown.exceptions or (), getattr(original, "exceptions", ()), strict=False),
        ]
        pending.extend((inner, cause) for inner, cause in linked if inner and cause)
    return _PRIVATE_MODULE.sub("", "".join(summary.format()).rstrip())


def user_traceback(error: BaseException) -> TracebackType | None:
    """Return a traceback of only the user's frames, or None if the error passed through none."""
    traceback = None
    for entry in reversed(user_frames(error.__traceback__)):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def _user_stack(stack: StackSummary, traceback: TracebackType | None) -> StackSummary:
    own = {entry.tb_frame.f_code.co_filename for entry in user_frames(traceback)}
    return StackSummary.from_list([frame for frame in stack if frame.filename in own])
