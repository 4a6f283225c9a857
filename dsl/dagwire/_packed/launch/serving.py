"""Speaks to Airflow's supervisor: answers one parse request or runs one task, then exits.

A process starts for every parse and every task, so each module here imports only what its own path
needs. Answering a parse from stored bytes needs neither msgspec nor typing.
"""

from __future__ import annotations

import os
import sys

from dagwire._packed.process import leave
from dagwire._packed.protocol.frames import ProtocolError
from dagwire._packed.protocol.logs import ERROR, TaskLog, describe
from dagwire._packed.protocol.parse import answer_parse, simple_parse_request
from dagwire._packed.protocol.wire import Wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import NoReturn

    from dagwire._packed.catalogue import Catalogue
    from dagwire._registry import Registry


def serve(comm: socket, logs: socket, catalogue: Catalogue) -> NoReturn:
    log = TaskLog(logs)
    log.capture()
    try:
        _serve(Wire(comm), log, catalogue)
    except ProtocolError as error:
        log.write(ERROR, f"Cannot talk to Airflow: {error}")
        leave(1)
    except BaseException as error:
        log.write(ERROR, describe(error))
        leave(1)
    leave(0)


def _serve(wire: Wire, log: TaskLog, catalogue: Catalogue) -> None:
    # Airflow sets this for a parse. For a task it first calls its API, and we import meanwhile.
    if os.environ.get("_AIRFLOW_PROCESS_CONTEXT") != "client":
        from dagwire._packed.launch.warm_up import warm_up

        warm_up(catalogue)
    payload = wire.receive()
    if request := simple_parse_request(payload):
        answer_parse(wire, log, catalogue, *request)
        return
    catalogue.prepare()

    from dagwire._packed.protocol.startup import StartupDetails, first_message
    from dagwire._packed.task.run import TaskRun

    message = first_message(payload)
    if isinstance(message, StartupDetails):
        TaskRun(wire, log, message).run(catalogue)
    else:
        answer_parse(wire, log, catalogue, message.file, message.bundle_path)


def serve_bundle(bundle: Registry) -> NoReturn:
    """Connect where the command line's `--comm` and `--logs` say, and serve."""
    comm, logs = _connect("--comm"), _connect("--logs")

    from dagwire._packed.catalogue import BundleCatalogue

    serve(comm, logs, BundleCatalogue(lambda: bundle))


def _connect(option: str) -> socket:
    from socket import create_connection

    given = [text for text in sys.argv[1:] if text.startswith(f"{option}=")]
    host, _, port = (given[-1] if given else "").removeprefix(f"{option}=").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        print(
            f"error: serve() needs {option}=HOST:PORT, which Airflow passes when it starts a "
            "bundle. To run the Dags here, use `dagwire run`.",
            file=sys.stderr,
        )
        sys.exit(2)
    try:
        return create_connection((host, int(port)))
    except OSError as error:
        sys.exit(f"error: cannot connect to Airflow at {option}={host}:{port}: {error}")
