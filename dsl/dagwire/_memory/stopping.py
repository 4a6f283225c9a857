"""Stops the runs in this process as Airflow stops a task: the running attempts are cancelled."""

from __future__ import annotations

from typing import Protocol

from dagwire._execution.services import Outcome


class Stoppable(Protocol):
    """An attempt at a task of dagwire's, or at an operator."""

    def run(self) -> Outcome:
        """Run it to its end."""

    def cancel(self, error: Exception, /) -> None:
        """Make it end soon. Safe in a signal handler."""


_running: dict[Stoppable, bool] = {}
"""Each attempt that is running, and whether it was asked to stop."""


def run_unless_stopped(attempt: Stoppable) -> Outcome:
    """Run the attempt. If it was stopped, raise KeyboardInterrupt once it has cleaned up."""
    if any([*_running.values()]):
        raise KeyboardInterrupt
    _running[attempt] = False
    try:
        outcome = attempt.run()
    finally:
        was_stopped = _running.pop(attempt)
    if was_stopped:
        raise KeyboardInterrupt
    return outcome


def stop_attempts() -> bool:
    """Cancel the running attempts. Returns False if there is none. Safe in a signal handler."""
    attempts = [*_running]
    for attempt in attempts:
        _running[attempt] = True
        attempt.cancel(InterruptedError("the run was asked to stop"))
    return bool(attempts)
