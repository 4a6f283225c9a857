"""The task log: JSON lines on the log socket. The supervisor masks secrets as it writes them.

Standard output and error, a subprocess's included, already lead to the supervisor.
"""

from __future__ import annotations

import fcntl
import io
import os
import sys
import time
import warnings
from _json import encode_basestring
from _thread import RLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket

DEBUG, INFO, WARNING, ERROR, CRITICAL = 10, 20, 30, 40, 50
_NAMES = {CRITICAL: "critical", ERROR: "error", WARNING: "warning", INFO: "info", DEBUG: "debug"}
_LEVELS = {name: level for level, name in _NAMES.items()}
_LEVELS.update(notset=0, warn=WARNING, exception=ERROR, fatal=CRITICAL)


def configured_levels() -> dict[str, int]:
    """Return Airflow's logging levels by logger name, the root's under "". Skip bad entries."""
    root = os.environ.get("AIRFLOW__LOGGING__LOGGING_LEVEL", "")
    levels = {"": _LEVELS.get(root.strip().lower(), INFO)}
    for entry in os.environ.get("AIRFLOW__LOGGING__NAMESPACE_LEVELS", "").replace(",", " ").split():
        name, _, level = entry.partition("=")
        if name and level.lower() in _LEVELS:
            levels[name] = _LEVELS[level.lower()]
    return levels


def describe(error: BaseException) -> str:
    """Format an error with the user's frames, or only its text if its class is marked `plain`."""
    if getattr(error, "plain", False):
        return str(error)
    from dagwire._execution.tracebacks import format_error

    return format_error(error)


class TaskLog:
    """Writes records to the log socket, or to stderr once that has closed."""

    def __init__(self, connection: socket) -> None:
        self._socket: socket | None = connection
        self._lock = RLock()  # A signal handler may log while its thread is logging.

    def fileno(self) -> int:
        """Return the descriptor to which another logger can write records of its own."""
        return 2 if self._socket is None else self._socket.fileno()

    def capture(self) -> None:
        """Send `warnings` here, and `print` line by line, for the rest of the process's life."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        warnings.showwarning = lambda message, category, filename, lineno, *_: self.write(
            WARNING, f"{filename}:{lineno}: {category.__name__}: {message}", "py.warnings"
        )
        os.register_at_fork(after_in_child=self._forget_lock)

    def _forget_lock(self) -> None:
        self._lock = RLock()

    def write(self, level: int, event: str, logger: str = "dagwire", **fields: object) -> None:
        """Write one of the runtime's own lines, unless Airflow's levels hide it."""
        levels = configured_levels()
        if level >= levels.get(logger, levels[""]):
            self.send(level, event, logger, time.time(), **fields)

    def send(self, level: int, event: str, logger: str, created: float, **fields: object) -> None:
        """Write one record, whatever its level."""
        name = next((name for least, name in _NAMES.items() if level >= least), "debug")
        second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(created))
        # A lone surrogate would make the supervisor drop the line.
        event = event.encode(errors="backslashreplace").decode()
        record = {
            "timestamp": f"{second}.{int(created % 1 * 1e6):06}Z",
            "level": name,
            "logger": logger,
            "event": event,
            **fields,
        }
        pairs = ", ".join(f"{_json(key)}: {_json(value)}" for key, value in record.items())
        line = f"{{{pairs}}}\n".encode(errors="replace")
        with self._lock:
            if self._socket is not None:
                try:
                    _send_whole(self._socket, line)
                    return
                except OSError:
                    self._socket = None
            try:  # noqa: SIM105 - contextlib is too slow an import for a parse
                print(f"[{name}] {logger}: {event}", file=sys.stderr)
            except (OSError, ValueError):
                pass  # Nowhere is left to log to, and the task must still report its state.


def _send_whole(connection: socket, line: bytes) -> None:
    """Send a line that no forked process, which shares the socket, can write into the middle of."""
    try:
        # Unlike flock, lockf is held by one process, and not by all that share the descriptor.
        fcntl.lockf(connection, fcntl.LOCK_EX)
    except OSError:  # Only Linux locks sockets.
        connection.sendall(line)
        return
    try:
        connection.sendall(line)
    finally:
        fcntl.lockf(connection, fcntl.LOCK_UN)


def _json(value: object) -> str:
    """Encode one value. A parse logs only text, and so does not import `json`."""
    if isinstance(value, str):
        return encode_basestring(value)
    from json import dumps

    return dumps(value, ensure_ascii=False)
