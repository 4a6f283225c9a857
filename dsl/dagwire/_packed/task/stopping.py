"""Stops what a task that timed out or was cancelled has left running."""

from __future__ import annotations

import faulthandler
import os
import signal
import time
from _thread import start_new_thread

GIL_GRACE_SECONDS = 5.0


def terminate_children() -> None:
    """Send SIGTERM to the task's subprocesses, and to this process, which must handle it.

    Airflow would wait a minute for any subprocess that still holds the task's output.
    """
    # Airflow starts a task as the leader of its own process group. Never signal any other group.
    if os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGTERM)


def die_if_stuck_after(seconds: float) -> None:
    """Exit, and print every thread's stack, if C code blocks Python after this many seconds.

    No Python runs in that case, not even a signal handler, but faulthandler's timer needs no GIL.
    A thread keeps putting the timer back for as long as Python can still run.
    """

    def fire_in(delay: float) -> None:
        faulthandler.dump_traceback_later(delay, exit=True, file=2)

    def postpone() -> None:
        time.sleep(seconds)
        while True:
            fire_in(GIL_GRACE_SECONDS)
            time.sleep(GIL_GRACE_SECONDS / 10)

    fire_in(seconds + GIL_GRACE_SECONDS)
    start_new_thread(postpone, ())
