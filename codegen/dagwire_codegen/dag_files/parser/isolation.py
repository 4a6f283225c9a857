"""Runs a function in a copy of this process, which may crash, exit or hang."""

from __future__ import annotations

import os
import pickle
import select
import signal
import traceback
import warnings
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_GRACE_SECONDS = 5


class Died(NamedTuple):
    """The copy gave no answer."""

    how: str


class ImportTimeout(BaseException):
    """Raised in the copy when its time is up, so that the traceback shows where it was."""


def in_a_copy(function: Callable[[], T], seconds: float) -> T | Died:
    """Return the function's result. With `seconds` of 0 or less, it may take any time."""
    ended, running = os.pipe()
    with TemporaryFile() as answer, warnings.catch_warnings(action="ignore"):
        if (child := os.fork()) == 0:
            try:
                _limit_time(seconds)
                child = os.getpid()
                result = function()
                if os.getpid() == child:  # A Dag file may have forked.
                    answer.write(pickle.dumps(result))
                    answer.flush()
            except BaseException:
                answer.write(pickle.dumps(Died(f"failed: {traceback.format_exc(-3).strip()}")))
                answer.flush()
            finally:
                os.write(running, b".")
                os._exit(0)
        os.close(running)
        waiting = select.poll()
        waiting.register(ended, select.POLLIN)
        is_late = not waiting.poll((seconds + _GRACE_SECONDS) * 1000 if seconds > 0 else None)
        os.close(ended)
        if is_late:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        answer.seek(0)
        data = answer.read()
    if is_late:
        return Died(f"took more than {seconds:g} s")
    if not data:
        ending = signal.Signals(-status).name if status < 0 else f"status {status}"
        return Died(f"ended the process with {ending}")
    found: T | Died = pickle.loads(data)
    return found


def _limit_time(seconds: float) -> None:
    def expire(*_: object) -> None:
        raise ImportTimeout(f"Airflow allows a file {seconds:g} s ([core] dagbag_import_timeout)")

    if seconds > 0:
        signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, seconds)
