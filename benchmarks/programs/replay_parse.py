"""The empty bundle's program: it answers a parse request with stored bytes, and exits."""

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


receive()
answer = bundle.read(int.from_bytes(bundle.read(4)))
comm.sendall(len(answer).to_bytes(4) + answer)
receive()
posix._exit(0)
