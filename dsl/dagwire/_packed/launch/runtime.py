"""Loads the rest of the runtime. A parse that is answered from stored Dags does not need it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dagwire._packed.catalogue import Carried, Catalogue
from dagwire._packed.process import leave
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
        self._catalogue = catalogue
        capture_logging(log)

    def dags(self) -> tuple[list[bytes], list[str]]:
        """Build the Dags here, for a parse of a bundle that has none stored."""
        if carried := self._catalogue.carried():
            self._start_airflow(carried).serve_parse()
        return self._catalogue.dags()

    def answer(
        self, payload: bytes | bytearray, dags: Callable[[], tuple[list[bytes], list[str]]]
    ) -> None:
        """Do what the supervisor's first message asks. `dags` gives the answer to a parse."""
        message = first_message(payload)
        if not isinstance(message, StartupDetails):
            answer_parse(self._wire, self._log, dags, message.file, message.bundle_path)
        elif not message.is_stub and (carried := self._catalogue.carried(message.ti.dag_id)):
            self._run_on_airflow(payload, message, carried)
        else:
            TaskRun(self._wire, self._log, message).run(self._catalogue)

    def _run_on_airflow(
        self, payload: bytes | bytearray, details: StartupDetails, carried: Carried
    ) -> None:
        try:
            runner = self._start_airflow(carried)
        except Exception as error:
            TaskRun(self._wire, self._log, details).fail(error)
        else:
            leave(runner.run_task(payload, carried))

    def _start_airflow(self, carried: Carried) -> Any:
        # No light task needs these.
        from dagwire._packed.carried.plugins import keep_plugins_apart
        from dagwire._packed.carried.starting import start_airflow

        runner = start_airflow(self._log)
        keep_plugins_apart(carried.folder)
        runner.connect(self._wire.fileno(), self._log.fileno())
        return runner
