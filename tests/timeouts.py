"""Lets a body choose the moment of its own timeout. A busy machine can miss any short limit."""

import threading

from dagwire._execution.cancellation import Cancellation


def run_out_of_time():
    """Fire the `execution_timeout` of the body that runs on this thread."""
    (timer,) = [
        thread
        for thread in threading.enumerate()
        if isinstance(thread, threading.Timer)
        and not thread.finished.is_set()
        and isinstance(cancellation := getattr(thread.function, "__self__", None), Cancellation)
        and cancellation._thread == threading.get_ident()
    ]
    timer.function(*timer.args)
