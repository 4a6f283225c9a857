"""Keeps each side in a process of its own, because their modules have the same names."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Concatenate, ParamSpec, TypeVar

from dagwire._problems import DagError, Problem
from dagwire_codegen.diffing.side_loader import SideLoader
from dagwire_codegen.terminal.streams import STDERR, STDOUT

P = ParamSpec("P")
T = TypeVar("T")

_SECONDS_TO_CLEAN_UP = 5


class SideProcess:
    """A process that holds one SideLoader, and calls its methods."""

    def __init__(self, loader: SideLoader) -> None:
        self._label = loader.side.label
        context = get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(loader, theirs, self._pipe))
        self._process.start()
        theirs.close()

    def start(
        self, method: Callable[Concatenate[SideLoader, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Callable[[], T]:
        """Start a call, and return a function that waits for its result."""
        self._pipe.send((method, args, kwargs))

        def wait() -> T:
            try:
                result: T = self._pipe.recv()
            except EOFError:
                message = f"the process that loads {self._label} ended before it had an answer"
                fix = "run `dagwire check` on that version"
                raise DagError([Problem(message, fix=fix)]) from None
            return result

        return wait

    def close(self) -> None:
        """End the process. It first ends what it has started."""
        self._process.terminate()
        self._process.join(_SECONDS_TO_CLEAN_UP)
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(loader: SideLoader, pipe: Connection, other_end: Connection) -> None:
    try:
        other_end.close()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        os.dup2(STDERR, STDOUT)  # What the Dags print is no part of the diff.
        sys.stdout = sys.stderr
        with suppress(EOFError, BrokenPipeError):
            while True:
                method, args, kwargs = pipe.recv()
                pipe.send(method(loader, *args, **kwargs))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # Without waiting for the project's threads, or running its exit handlers.
