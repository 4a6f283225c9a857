"""Makes trials in copies of this process, which have their libraries imported already.

A copy shares this interpreter's hash seed, so it cannot show that a Dag follows the order of a set.
"""

from __future__ import annotations

import gc
import os
import pickle
import select
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from dagwire._rebuilding.deadlock import endless_waits
from dagwire._rebuilding.trial import BuildResult, Conditions, run_trial

_SECONDS_FOR_ALL = 8
"""Airflow allows a Dag file 30 s. Also, a copy can hang on a lock that another thread held."""
_SECONDS_BETWEEN_LOOKS = 0.1


class ForkedTrials:
    """Calls `build` in a new copy of this process for each trial, until its time is used up."""

    def __init__(self, build: Callable[[], BuildResult], seconds: float | None = None) -> None:
        self._build = build
        self._seconds_left = _SECONDS_FOR_ALL if seconds is None else seconds

    def __call__(self, all_conditions: Sequence[Conditions]) -> Iterator[BuildResult | None]:
        for conditions in all_conditions:
            began, left = time.monotonic(), self._seconds_left
            built = _forked(self._build, conditions, left) if left > 0 else None
            self._seconds_left -= time.monotonic() - began
            yield built


def _forked(
    build: Callable[[], BuildResult], conditions: Conditions, seconds: float
) -> BuildResult | None:
    reading, writing = os.pipe()
    with open(reading, "rb") as answer:
        try:
            with warnings.catch_warnings(action="ignore"):  # Python warns if there are threads.
                child = os.fork()
            if child == 0:
                try:
                    _cut_off(keep=writing)
                    built = run_trial(conditions, build)
                    with open(writing, "wb") as pipe:
                        pickle.dump(built, pipe)
                finally:
                    os._exit(0)
        except OSError:  # There is no room for another process.
            return None
        finally:
            os.close(writing)
        try:
            data = answer.read() if _answers_in_time(child, reading, seconds) else b""
        finally:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    return pickle.loads(data) if data else None


def _answers_in_time(child: int, pipe: int, seconds: float) -> bool:
    """Wait until the pipe can be read. Give up early on a copy that can never go on."""
    waiting = select.poll()
    waiting.register(pipe, select.POLLIN)
    deadline, before = time.monotonic() + seconds, None
    while (left := deadline - time.monotonic()) > 0:
        if waiting.poll(min(left, _SECONDS_BETWEEN_LOOKS) * 1000):
            return True
        if (now := endless_waits(child)) and now == before:
            break
        before = now
    return False


def _cut_off(keep: int) -> None:
    """Disconnect the fork from its files and sockets, such as the one to Airflow's supervisor."""
    gc.disable()  # The parent's garbage may have finalizers, which must run once.
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {keep, nothing}:
        os.dup2(nothing, descriptor)
