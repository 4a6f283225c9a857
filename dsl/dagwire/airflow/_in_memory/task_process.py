"""Sets this process up for one attempt of Airflow's task runner, and restores it afterwards."""

from __future__ import annotations

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from traceback import format_exc
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn
from unittest.mock import patch

import structlog
from airflow import settings
from airflow.sdk._shared.secrets_masker import _secrets_masker
from airflow.sdk.bases.xcom import BaseXCom
from airflow.sdk.execution_time import supervisor, task_runner
from airflow.sdk.execution_time.secrets import ExecutionAPISecretsBackend
from airflow.sdk.execution_time.xcom import XCom

if TYPE_CHECKING:
    from dagwire.airflow._in_memory.requests import Supervisor

RUNNER_LOG = "airflow.task_runner"
"""The name of the logger that the task runner is given."""

_SESSIONS = ("Session", "NonScopedSession", "AsyncSession")
_Mask = Callable[[str], str]


@contextmanager
def as_task_process(answering: Supervisor) -> Iterator[None]:
    """Make Airflow ask only `answering` in this block, and use no database, backend or listener."""
    replaced: list[tuple[object, str, object]] = [
        (task_runner, "SUPERVISOR_COMMS", answering),
        (task_runner, "get_listener_manager", _NoListeners().manager),
        # Only Airflow's UI shows these, and they take a third of a short attempt's time.
        (task_runner, "_serialize_rendered_fields", lambda task: {}),
        (supervisor, "ensure_secrets_backend_loaded", lambda: [ExecutionAPISecretsBackend()]),
        *((settings, name, supervisor.BlockedDBSession) for name in _SESSIONS),
        *((settings, name, None) for name in ("engine", "async_engine")),
    ]
    if XCom is not BaseXCom:  # A custom backend would write to the cluster's store.
        own = [name for name in vars(BaseXCom) if not name.startswith(("__", "_abc"))]
        replaced += [(XCom, name, vars(BaseXCom)[name]) for name in own]
    masker = _secrets_masker()
    replaced += [(masker, "patterns", set(masker.patterns)), (masker, "replacer", masker.replacer)]
    with ExitStack() as stack:
        for owner, name, value in replaced:
            stack.enter_context(patch.object(owner, name, value, create=True))
        stack.callback(_restore_environment, dict(os.environ))
        stack.enter_context(chdir(os.getcwd()))
        stack.enter_context(_keeping_signals())
        stack.enter_context(_masked_output(answering.masked))
        yield


class _NoListeners:
    """Stands in for the listeners of plugins, which would report a local run as a real one."""

    def __init__(self) -> None:
        self._on_sigterm = signal.getsignal(signal.SIGTERM)

    def manager(self) -> SimpleNamespace:
        return SimpleNamespace(hook=self)

    def on_task_instance_running(self, **_: object) -> None:
        # The runner has just set its own SIGTERM handler, which would let the run go on. Put ours
        # back.
        signal.signal(signal.SIGTERM, self._on_sigterm)

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda **_: None


def _restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before.items() - os.environ.items())


@contextmanager
def _keeping_signals() -> Iterator[None]:
    """Keep the handlers, and an alarm such as pytest-timeout's, which a timeout replaces."""
    numbers = (signal.SIGTERM, signal.SIGINT, signal.SIGALRM)
    handlers = {number: signal.getsignal(number) for number in numbers}
    began, (left, interval) = time.monotonic(), signal.getitimer(signal.ITIMER_REAL)
    try:
        yield
    finally:
        alarm_was_taken = signal.getsignal(signal.SIGALRM) is not handlers[signal.SIGALRM]
        for number, handler in handlers.items():
            if handler is not None:  # None means that the handler was not set from Python.
                signal.signal(number, handler)
        if alarm_was_taken and left:
            left = max(left - (time.monotonic() - began), 0.001)
            signal.setitimer(signal.ITIMER_REAL, left, interval)


class _MaskedStream:
    def __init__(self, stream: Any, mask: _Mask) -> None:
        self._stream, self._mask = stream, mask

    def write(self, text: str) -> int:
        self._stream.write(self._mask(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _masked_output(mask: _Mask) -> Iterator[None]:
    """Hide secrets in prints and logs, which on Airflow is the work of the supervisor."""

    def mask_record(record: logging.LogRecord) -> bool:
        record.msg, record.args = mask(record.getMessage()), ()
        if record.exc_info:
            record.msg += "\n" + mask(logging.Formatter().formatException(record.exc_info))
            record.exc_info = record.exc_text = None
        return True

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(_MaskedStream(sys.stdout, mask)))
        stack.enter_context(redirect_stderr(_MaskedStream(sys.stderr, mask)))
        for handler in logging.root.handlers:
            handler.addFilter(mask_record)
            stack.callback(handler.removeFilter, mask_record)
        # Loggers that were used before hold this very list.
        processors = structlog.get_config()["processors"]
        stack.callback(processors.__setitem__, slice(None), [*processors])
        processors[:] = [structlog.stdlib.PositionalArgumentsFormatter(), _print_entry]
        yield


def _print_entry(logger: Any, level: str, entry: dict[str, Any]) -> NoReturn:
    """Print an entry of Airflow's log as `dagwire run` prints those of other tasks."""
    name = entry.pop("logger_name", None) or getattr(logger, "name", None) or "airflow"
    message = str(entry.pop("event", ""))
    # The run itself shows the runner's progress, and the error of a failed task.
    is_shown = name != RUNNER_LOG or (
        level not in ("debug", "info") and message != "Task failed with exception"
    )
    if is_shown:
        traceback = f"\n{format_exc().rstrip()}" if entry.pop("exc_info", None) else ""
        details = "".join(f" {key}={value}" for key, value in entry.items())
        source = name.rpartition(".")[2]
        print(f"{level.upper()} {source}: {message}{details}{traceback}", file=sys.stderr)
    raise structlog.DropEvent
