"""Sends the records of the `logging` module to the task log."""

from __future__ import annotations

import logging

from dagwire._packed.protocol.logs import TaskLog, configured_levels

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Handler(logging.Handler):
    def __init__(self, log: TaskLog) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
            extra = {
                str(name): value if isinstance(value, bool | int | None) else str(value)
                for name, value in vars(record).items()
                if name not in _STANDARD_FIELDS
            }
        except Exception:
            self.handleError(record)
            return
        self._log.send(
            record.levelno,
            text,
            record.name,
            record.created,
            filename=record.filename,
            lineno=record.lineno,
            **({"extra": extra} if extra else {}),
        )


def capture_logging(log: TaskLog) -> None:
    """Make `log` the root logger's only handler. One on stderr would repeat every line."""
    logging.root.handlers[:] = [_Handler(log)]
    for name, level in configured_levels().items():
        logging.getLogger(name).setLevel(level)
