"""The whole runtime, which every request needs but a parse from stored Dags."""

from __future__ import annotations

from collections.abc import Callable

from dagwire._packed.catalogue import Catalogue
from dagwire._packed.protocol.log_handler import capture_logging
from dagwire._packed.protocol.logs import TaskLog
from dagwire._packed.protocol.parse import answer_parse
from dagwire._packed.protocol.startup import StartupDetails, first_message
from dagwire._packed.protocol.wire import Wire
from dagwire._packed.task.run import TaskRun


class Runtime:
    """Sets up `logging` before any of the user's code runs, and then answers one request."""

    def __init__(self, wire: Wire, log: TaskLog, catalogue: Catalogue) -> None:
        self._wire = wire
        self._log = log
        self.catalogue = catalogue
        capture_logging(log)

    def answer(
        self, payload: bytes | bytearray, dags: Callable[[], tuple[list[bytes], list[str]]]
    ) -> None:
        """Do what the supervisor's first message asks. `dags` gives the answer to a parse."""
        message = first_message(payload)
        if isinstance(message, StartupDetails):
            TaskRun(self._wire, self._log, message).run(self.catalogue)
        else:
            answer_parse(self._wire, self._log, dags, message.file, message.bundle_path)
