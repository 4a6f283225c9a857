"""The floor bundle's program. A task makes the requests that any task with one input must."""

import _socket
import posix
import sys
import time

bundle = globals()["file"]  # The launcher leaves it at the canned parse answer.
comm, logs = _socket.socket(), _socket.socket()
for connection, argument in zip((comm, logs), sys.argv[2:], strict=True):
    connection.connect((b"127.0.0.1", int(argument.rpartition(":")[2])))
comm.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)


def receive() -> bytes:
    return comm.recv(int.from_bytes(comm.recv(4, _socket.MSG_WAITALL)), _socket.MSG_WAITALL)


def ask(payload: bytes) -> None:
    comm.sendall(len(payload).to_bytes(4) + payload)
    receive()


def text(value: str) -> bytes:
    return bytes([0xA0 + len(value)]) + value.encode()


def request(kind: str, **fields: bytes) -> None:
    entries = b"".join(text(name) + value for name, value in fields.items())
    ask(bytes([0x92, 1, 0x81 + len(fields)]) + text("type") + text(kind) + entries)


def field(name: str) -> bytes:
    """A text of under 32 bytes from the first message, still encoded."""
    start = first.index(text(name)) + 1 + len(name)
    return first[start : start + 1 + first[start] - 0xA0]


first = receive()
if b"DagFileParseRequest" in first:
    ask(bundle.read(int.from_bytes(bundle.read(4))))
else:
    place = {"key": text("return_value"), "dag_id": field("dag_id"), "run_id": field("run_id")}
    if field("task_id") != text("t0"):
        request("GetXCom", task_id=text("t0"), **place)
    request("SetXCom", task_id=field("task_id"), value=b"\x01", **place)
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    now = b"\xd7\xff" + (nanoseconds << 34 | seconds).to_bytes(8)
    request("SucceedTask", end_date=now, task_outlets=b"\x90", outlet_events=b"\x90")
posix._exit(0)
