"""Lets a Python that a bundle's task starts, such as a virtualenv task's, reach the supervisor.

Such a child first asks the supervisor for a log socket. A bundle talks to the supervisor over TCP,
which cannot carry a socket, so children get a Unix socket that this process answers.
"""

from __future__ import annotations

import os
import socket
import threading

import msgspec
from airflow.sdk.execution_time import comms, task_runner

from dagwire._packed.protocol.frames import frame
from dagwire._packed.protocol.wire import Wire

_CHILDRENS_DESCRIPTOR = "__AIRFLOW_SUPERVISOR_FD"


def serve_children(logs: int) -> None:
    """Answer children for the rest of this process's life. They write their logs to `logs`."""
    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    os.environ[_CHILDRENS_DESCRIPTOR] = str(theirs.detach())
    threading.Thread(target=_answer_children, args=(ours, logs), daemon=True).start()


def _answer_children(child: socket.socket, logs: int) -> None:
    wire = Wire(child)
    while True:
        payload = bytes(wire.receive())
        request_id, request, *_ = msgspec.msgpack.decode(payload)
        if request["type"] == "ResendLoggingFD":
            answer = [request_id, comms.SentFDs(fds=[logs]).model_dump(), None]
            socket.send_fds(child, [frame(msgspec.msgpack.encode(answer))], [logs])
        else:
            channel = task_runner.SUPERVISOR_COMMS
            with channel._thread_lock:
                channel.socket.sendall(frame(payload))
                reply = channel._read_frame()
            child.sendall(reply.as_bytes())
