"""The empty bundle's program: it answers a parse with stored bytes, or makes a task's requests."""

import _socket
import posix
import sys

bundle = globals()["file"]  # The launcher leaves it open at the stored answer.
comm, logs = _socket.socket(), _socket.socket()
for connection, argument in zip((comm, logs), sys.argv[2:], strict=True):
    connection.connect((b"127.0.0.1", int(argument.rpartition(":")[2])))
comm.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)


def receive() -> bytes:
    """Read one frame."""
    return comm.recv(int.from_bytes(comm.recv(4, _socket.MSG_WAITALL)), _socket.MSG_WAITALL)


def send(payload: bytes) -> None:
    """Write one frame, and wait for its answer."""
    comm.sendall(len(payload).to_bytes(4) + payload)
    receive()


def act_as_task() -> None:
    """Make the requests that any task with one input and a result must make."""
    sys.path.append(globals()["PACKAGES"])
    from datetime import UTC, datetime

    from msgspec import msgpack

    instance = msgpack.decode(receive())[1]["ti"]
    xcom = {name: instance[name] for name in ("dag_id", "run_id", "task_id")}
    xcom["key"] = "return_value"
    send(msgpack.encode([1, {"type": "GetXCom", **xcom, "task_id": "t0"}]))
    send(msgpack.encode([2, {"type": "SetRenderedFields", "rendered_fields": {"x0": 1}}]))
    send(msgpack.encode([3, {"type": "SetXCom", **xcom, "value": 1}]))
    ending = {"end_date": datetime.now(UTC), "task_outlets": [], "outlet_events": []}
    send(msgpack.encode([4, {"type": "SucceedTask", **ending}]))


if posix.environ.get(b"_AIRFLOW_PROCESS_CONTEXT") == b"client":
    receive()
    send(bundle.read(int.from_bytes(bundle.read(4))))
else:
    act_as_task()
posix._exit(0)
