"""Answers the Airflow in a child process, such as that of `@task.virtualenv`, over a socket."""

from __future__ import annotations

import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import msgspec
from airflow.sdk.execution_time import comms
from pydantic import TypeAdapter

if TYPE_CHECKING:
    from dagwire.airflow._in_memory.requests import Supervisor

_LAST_WORDS_SECONDS = 1


@contextmanager
def serving_children(answering: Supervisor) -> Iterator[None]:
    """Leave a socket where a child looks for its supervisor. The caller restores `os.environ`."""
    (requests, child_requests), (logs, child_logs) = socket.socketpair(), socket.socketpair()
    child_requests.set_inheritable(True)
    os.environ["__AIRFLOW_SUPERVISOR_FD"] = str(child_requests.fileno())
    threads = [
        threading.Thread(target=_answer, args=(requests, child_logs, answering), daemon=True),
        threading.Thread(target=_print_logs, args=(logs,), daemon=True),
    ]
    for thread in threads:
        thread.start()
    try:
        with child_requests, child_logs:
            yield
    finally:
        for thread in threads:
            thread.join(_LAST_WORDS_SECONDS)


def _answer(channel: socket.socket, child_logs: socket.socket, answering: Supervisor) -> None:
    requests: TypeAdapter[Any] = TypeAdapter(comms.ToSupervisor)
    with channel, channel.makefile("rb") as stream:
        while length := int.from_bytes(stream.read(4)):
            frame = msgspec.msgpack.decode(stream.read(length), type=comms._RequestFrame)
            request = requests.validate_python(frame.body)
            if isinstance(request, comms.ResendLoggingFD):
                reply = comms._ResponseFrame(frame.id, comms.SentFDs(fds=[]).model_dump())
                socket.send_fds(channel, [reply.as_bytes()], [child_logs.fileno()])
                continue
            try:
                answer = answering.send(request)
                reply = comms._ResponseFrame(frame.id, answer and answer.model_dump(by_alias=True))
            except Exception as error:
                refusal = comms.ErrorResponse(detail={"message": str(error)})
                reply = comms._ResponseFrame(frame.id, error=refusal.model_dump())
            channel.sendall(reply.as_bytes())


def _print_logs(logs: socket.socket) -> None:
    with logs, logs.makefile("rb") as stream:
        for entry in map(msgspec.json.decode, stream):
            level, source = entry.get("level", "info").upper(), entry.get("logger", "airflow")
            print(f"{level} {source}: {entry.get('event')}", file=sys.stderr)
