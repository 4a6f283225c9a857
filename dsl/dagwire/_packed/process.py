"""How the process ends."""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

GIL_GRACE_SECONDS = 5.0


def leave(status: int, *, clean_up: bool = True) -> NoReturn:
    """Exit without waiting for threads that the task left running."""
    try:
        if clean_up:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
    finally:
        os._exit(status)


def terminate_children() -> None:
    """Airflow waits a minute for whatever still holds the task's output. Handle SIGTERM first."""
    import signal

    if os.getpgrp() == os.getpid():  # As Airflow starts us; any other group is not ours to signal.
        os.killpg(os.getpid(), signal.SIGTERM)


def die_if_stuck_after(seconds: float) -> None:
    """Exit with every thread's stack if, from then on, C code keeps the GIL.

    No Python runs in that case, not even a signal handler, but faulthandler's timer needs no GIL.
    A thread keeps putting the timer back for as long as Python can still run.
    """
    import faulthandler
    import time
    from _thread import start_new_thread

    def fire_in(delay: float) -> None:
        faulthandler.dump_traceback_later(delay, exit=True, file=2)

    def postpone() -> None:
        time.sleep(seconds)
        while True:
            fire_in(GIL_GRACE_SECONDS)
            time.sleep(GIL_GRACE_SECONDS / 10)

    fire_in(seconds + GIL_GRACE_SECONDS)
    start_new_thread(postpone, ())
