"""Answers one parse request or runs one task, and then ends the process."""

from __future__ import annotations

import os

from dagwire._gc import importing_dagwire
from dagwire._packed.process import leave
from dagwire._packed.protocol.frames import ProtocolError
from dagwire._packed.protocol.logs import ERROR, INFO, TaskLog, describe
from dagwire._packed.protocol.parse import answer_parse, simple_parse_request
from dagwire._packed.protocol.wire import Wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable
    from typing import NoReturn

    from dagwire._packed.catalogue import Catalogue
    from dagwire._packed.launch.runtime import Runtime


def serve(
    comm: socket,
    logs: socket,
    open_catalogue: Callable[[], Catalogue],
    stored_dags: Callable[[], list[bytes] | None] = lambda: None,
    on_task: Callable[[Wire], None] = lambda wire: None,
) -> NoReturn:
    """Serve the supervisor's request. A parse that `stored_dags` answers opens no catalogue."""
    log = TaskLog(logs)
    log.capture()
    try:
        _serve(Wire(comm), log, open_catalogue, stored_dags, on_task)
    except ProtocolError as error:
        log.write(ERROR, f"Cannot talk to Airflow: {error}")
        leave(1)
    except BaseException as error:
        log.write(ERROR, describe(error))
        leave(1)
    leave(0)


def _serve(
    wire: Wire,
    log: TaskLog,
    open_catalogue: Callable[[], Catalogue],
    stored_dags: Callable[[], list[bytes] | None],
    on_task: Callable[[Wire], None],
) -> None:
    def load_runtime() -> Runtime:
        with importing_dagwire():
            catalogue = open_catalogue()  # First, as it makes the libraries importable.
            from dagwire._packed.launch.runtime import Runtime
        return Runtime(wire, log, catalogue)

    def dags() -> tuple[list[bytes], list[str]]:
        stored = stored_dags()
        return (runtime or load_runtime()).dags() if stored is None else (stored, [])

    runtime = None
    # Airflow sets this for a parse. For a task it first calls its API, and we load meanwhile.
    if os.environ.get("_AIRFLOW_PROCESS_CONTEXT") != "client":
        # Our first output also makes Airflow send the task's first heartbeat, while we load.
        log.write(INFO, "Loading the bundle")
        try:  # noqa: SIM105 - contextlib is too slow an import for a parse
            runtime = load_runtime()
        except Exception:
            pass  # Loading fails again after the first message, when Airflow can log the error.
    payload = wire.receive()
    if request := simple_parse_request(payload):
        answer_parse(wire, log, dags, *request)
    else:
        on_task(wire)
        (runtime or load_runtime()).answer(payload, dags)
