"""Lets a command start and end cleanly, however it was started and however it is stopped."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_ALLOCATIONS_PER_COLLECTION = 500_000
_gentle_stops: list[Callable[[], bool]] = []


def prepare_streams() -> None:
    """Replace a closed standard stream with one that leads nowhere, as after `>&-`."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # The next file to be opened would otherwise get this number, and the command's output.
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            os.set_inheritable(descriptor, True)
            stream = open(descriptor, "w" if descriptor else "r", closefd=False)  # noqa: SIM115
            vars(sys).update({name: stream, f"__{name}__": stream})
    for output in (sys.stdout, sys.stderr):
        # A terminal that cannot show a character must not end the command.
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(errors="backslashreplace")


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Run the cycle collector rarely, for work that makes many objects and little garbage."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Unwind on SIGTERM and SIGHUP as on Ctrl-C, then exit with 128 plus the signal's number.

    So `finally` blocks run, and temporary files and child processes go. A second SIGTERM ends the
    process at once.
    """
    received: list[int] = []
    command = os.getpid()

    def on_signal(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if os.getpid() != command:  # A task's forked worker, which its pool is ending.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        received.append(number)
        # A closing terminal and its shell each send SIGHUP; the second must not cut cleaning short.
        if len(received) == 1 and not any(stop() for stop in _gentle_stops):
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under `nohup`, stays ignored.
    numbers = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if is_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            raise SystemExit(128 + received[0])


@contextmanager
def stopping_gently(stop: Callable[[], bool]) -> Iterator[None]:
    """Make a signal call `stop` in this block.

    If that returns True, the signal does not raise KeyboardInterrupt, and `stop` must make the
    block end.
    """
    _gentle_stops.append(stop)
    try:
        yield
    finally:
        _gentle_stops.remove(stop)
