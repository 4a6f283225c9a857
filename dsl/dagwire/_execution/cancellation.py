"""Stops a task's body: first by asking, then by interrupting, then by giving up on it."""

from __future__ import annotations

import _thread
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from datetime import timedelta
from types import FrameType
from typing import TYPE_CHECKING, Any

from dagwire._execution.errors import TaskTimeoutError

if TYPE_CHECKING:
    from threading import Event

_SECONDS_TO_STOP_BY_ITSELF = 2.0
_SECONDS_TO_CLEAN_UP = 2.0


class Interrupted(BaseException):
    """Stops the body. It is not an Exception, so that `except Exception` cannot swallow it."""


_on_main_thread: list[Cancellation | None] = []
"""Those whose bodies run on the main thread, after a None for the signal's handler itself."""


@contextmanager
def wake_up_signal() -> Iterator[None]:
    """Install the handler of the signal that stops a body, unless an outer block has.

    Only a signal breaks into a sleep or a read. SIGURG is one that nothing else uses. One block
    around many bodies saves installing the handler for each.
    """
    if _on_main_thread or threading.current_thread() is not threading.main_thread():
        yield
        return

    def wake_up(number: int, frame: FrameType | None) -> None:
        for cancellation in filter(None, _on_main_thread):
            cancellation._wake_up(frame)

    previous = signal.signal(signal.SIGURG, wake_up)
    _on_main_thread.append(None)
    try:
        yield
    finally:
        _on_main_thread.clear()
        signal.signal(signal.SIGURG, previous)


class Cancellation:
    """Runs one body, and stops it when it times out or is cancelled."""

    def __init__(self, abandon: Callable[[Exception], None]) -> None:
        self.reason: Exception | None = None
        self._abandon = abandon
        self._events: dict[None, Event] = {}
        self._thread: int | None = None
        self._in_body = False
        self._cancel_coroutine: Callable[[], object] | None = None
        self._wakes_on_signal = False
        self._was_interrupted = False
        self._insisting = False

    @property
    def event(self) -> Event:
        """The event that is set on cancellation. A body that asks for it gets time to stop."""
        event = self._events.setdefault(None, threading.Event())
        if self.reason:
            event.set()
        return event

    def cancel(self, reason: Exception) -> None:
        """Start stopping the body. It takes no lock, so any thread or signal handler may call."""
        if self.reason is None:
            self.reason = reason
            _thread.start_new_thread(self._escalate, (reason,))

    def call(self, body: Callable[[], Any], timeout: timedelta | None) -> Any:
        """Run `body` on this thread. Once cancelled, it raises the reason whatever `body` does."""
        self._thread = _thread.get_ident()
        self._wakes_on_signal = self._thread == threading.main_thread().ident
        if self._wakes_on_signal and not _on_main_thread:
            with wake_up_signal():
                return self.call(body, timeout)
        tracer, timer = sys.gettrace(), None
        try:
            try:
                if self._wakes_on_signal:
                    _on_main_thread.append(self)
                timer = None if timeout is None else self._start_timer(timeout)
                self._in_body = True
                result = None if self.reason else body()
            finally:
                self._in_body = False
                if timer:
                    timer.cancel()
                if self._wakes_on_signal:
                    _on_main_thread.pop()
                if self._insisting:
                    sys.settrace(tracer)
        except BaseException as error:
            if self.reason is None or isinstance(error, KeyboardInterrupt):
                raise
            raise self.reason.with_traceback(error.__traceback__) from None
        if self.reason:
            raise self.reason
        return result

    def wait_for(self, awaitable: Awaitable[Any]) -> Any:
        """Run an awaitable to its end, so that `cancel` can stop it."""
        # Only async tasks need these, and they take a quarter of every other task's start.
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        async def watched() -> Any:
            loop, task = asyncio.get_running_loop(), asyncio.ensure_future(awaitable)
            self._cancel_coroutine = lambda: loop.call_soon_threadsafe(task.cancel)
            try:
                return await task
            finally:
                self._cancel_coroutine = None

        if asyncio._get_running_loop() is None:
            return asyncio.run(watched())
        # A notebook or an async test already runs a loop on this thread.
        with ThreadPoolExecutor(1) as other_thread:
            return other_thread.submit(copy_context().run, asyncio.run, watched()).result()

    def _start_timer(self, timeout: timedelta) -> threading.Timer:
        reason = TaskTimeoutError(
            f"the task timed out: it ran past its execution_timeout of {timeout}"
        )
        seconds = min(timeout.total_seconds(), threading.TIMEOUT_MAX)
        timer = threading.Timer(seconds, self.cancel, (reason,))
        timer.daemon = True
        timer.start()
        return timer

    def _wake_up(self, frame: FrameType | None) -> None:
        if not (self._in_body and self.reason):
            return
        if self._insisting:
            _interrupt_again_at_next_line(frame)
        elif self._was_interrupted:
            return
        self._was_interrupted = True
        raise Interrupted

    def _escalate(self, reason: Exception) -> None:
        cancel_coroutine = self._cancel_coroutine
        if self._events:
            self._events[None].set()
        if cancel_coroutine:
            cancel_coroutine()
        if self._stops_within(
            _SECONDS_TO_STOP_BY_ITSELF if self._events or cancel_coroutine else 0
        ):
            return
        self._interrupt()
        if self._stops_within(_SECONDS_TO_CLEAN_UP, meanwhile=self._repeat_unnoticed_signal):
            return
        self._abandon(reason)
        self._insisting = True
        while not self._stops_within(0.05):
            self._interrupt()

    def _stops_within(self, seconds: float, meanwhile: Callable[[], None] = lambda: None) -> bool:
        deadline = time.monotonic() + seconds
        while self._in_body and time.monotonic() < deadline:
            time.sleep(0.01)
            meanwhile()
        return not self._in_body

    def _repeat_unnoticed_signal(self) -> None:
        # A signal that comes just before a sleep or a read begins does not break into it.
        if self._wakes_on_signal and not self._was_interrupted:
            self._interrupt()

    def _interrupt(self) -> None:
        if self._thread is None or not self._in_body:
            return
        if self._wakes_on_signal:
            signal.pthread_kill(self._thread, signal.SIGURG)
        else:
            import ctypes  # Python can be built without it, and the main thread does not need it.

            thread, error = ctypes.c_ulong(self._thread), ctypes.py_object(Interrupted)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)


def _interrupt_again_at_next_line(frame: FrameType | None) -> None:
    """Raise Interrupted at the next line too, which is inside the `except` that swallowed it."""

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            raise Interrupted
        return trace

    while frame and frame.f_code is not Cancellation.call.__code__:
        frame.f_trace, frame = trace, frame.f_back
    sys.settrace(lambda *call: None)
