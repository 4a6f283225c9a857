"""The log of a fused task: a section for each step, its progress, and each failure."""

from __future__ import annotations

import fcntl
import logging
import sys
import termios
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from dagwire._execution.tracebacks import format_error

if TYPE_CHECKING:
    from dagwire._execution.services import Outcome
    from dagwire._fusing.journal import InstanceKey
    from dagwire._memory.results import TaskResult

log = logging.getLogger("dagwire")

SECONDS_BETWEEN_PROGRESS_LINES = 5.0
_MOST_SECONDS_FOR_PRINTS = 0.2
_MOST_TRACEBACKS = 3
"""For one step, whose items tend to fail alike."""


def instance_name(key: InstanceKey) -> str:
    """Return the words for one step, with its item and its pass if it has them."""
    step, index, loop_pass = key
    item = f", item {index}" if index >= 0 else ""
    return f"step {step!r}{item}{f', pass {loop_pass}' if loop_pass else ''}"


def _wait_until_prints_are_read() -> None:
    """Wait until Airflow has read what was printed, so that it stays in its step's section.

    Airflow reads prints and log records from two sockets, in no set order.
    """
    sys.stdout.flush()
    give_up, nothing = time.monotonic() + _MOST_SECONDS_FOR_PRINTS, bytes(4)
    with suppress(OSError):  # Outside Airflow, the output may be a file or a pipe.
        while fcntl.ioctl(1, termios.TIOCOUTQ, nothing) != nothing and time.monotonic() < give_up:
            time.sleep(0.001)


class StepLog:
    """Writes a section for each step, between the marks that make Airflow's UI fold it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_open = False
        self._total = self._done = self._tracebacks = 0
        self._began = self._next_progress = 0.0

    def expect(self, items: int) -> None:
        """Say how many items the next step has."""
        self._total, self._done = items, 0

    def starting(self, key: InstanceKey) -> None:
        """Open the step's section, unless an earlier item has. A remembered step has none."""
        if self._is_open:
            return
        with self._lock:
            if not self._is_open:
                self._tracebacks, self._began = 0, time.monotonic()
                self._next_progress = self._began + SECONDS_BETWEEN_PROGRESS_LINES
                log.info("::group::%s%s", key[0], f" (pass {key[2]})" if key[2] else "")
                self._is_open = True

    def attempted(self, key: InstanceKey, try_number: int, outcome: Outcome, error: str) -> None:
        """Log an attempt that has failed."""
        with self._lock:
            self._tracebacks += 1
            if outcome.error and self._tracebacks <= _MOST_TRACEBACKS:
                error = format_error(outcome.error)
        ending = "" if outcome.state == "failed" else ", and will be tried again"
        level = logging.WARNING if ending else logging.ERROR
        log.log(
            level, "The %s failed in try %d%s: %s", instance_name(key), try_number, ending, error
        )

    def item_ended(self, step: str) -> None:
        """Count an item, and now and then log how many are done."""
        with self._lock:
            self._done += 1
            if self._is_open and self._total > 1 and time.monotonic() >= self._next_progress:
                self._next_progress = time.monotonic() + SECONDS_BETWEEN_PROGRESS_LINES
                log.info("%s: %s of %s items", step, f"{self._done:,}", f"{self._total:,}")

    def step_ended(self, step: str, result: TaskResult) -> None:
        """Close the step's section, and say in one line outside it how the step ended."""
        self._total = 0
        if not self._is_open:
            return
        self._is_open = False
        _wait_until_prints_are_read()
        log.info("::endgroup::")
        states = Counter(each.state for each in result.instances)
        tally = ", ".join(f"{count:,} {state}" for state, count in states.items()) or result.state
        reason = (
            f" ({result.error})" if result.state == "skipped" and str(result.error or "") else ""
        )
        log.info("%s: %s%s in %.3f s", step, tally, reason, time.monotonic() - self._began)
