"""Frames over a connected socket. For one thread at a time."""

from __future__ import annotations

import _socket

from dagwire._packed.protocol.frames import FrameReader, ProtocolError, frame

STALL_SECONDS = 60.0
"""The supervisor writes a frame in one go, so this long a pause inside one means it is cut."""


class Wire:
    """Sends and receives frames on the supervisor's socket."""

    def __init__(self, socket: _socket.socket) -> None:
        self._socket = socket
        self._reader = FrameReader()
        if socket.family != _socket.AF_UNIX:
            socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)

    def fileno(self) -> int:
        """Return the socket's descriptor, for a task runner that takes the conversation over."""
        return self._socket.fileno()

    def send(self, payload: bytes) -> None:
        """Send one payload. Raises ProtocolError if the socket has closed."""
        try:
            self._socket.settimeout(None)
            self._socket.sendall(frame(payload))
        except OSError as error:
            raise ProtocolError(f"the supervisor closed the socket ({error})") from None

    def receive(self, patience: float | None = None) -> bytearray:
        """Wait for the next payload. Raises TimeoutError if none begins in `patience` seconds."""
        while (payload := self._reader.next_payload()) is None:
            partial = self._reader.buffered
            where = f", {partial} bytes into a frame" if partial else ""
            try:
                self._socket.settimeout(STALL_SECONDS if partial else patience)
                data = self._socket.recv(1 << 16)
            except OSError as error:
                if not isinstance(error, TimeoutError):
                    raise ProtocolError(f"the supervisor closed the socket ({error})") from None
                if partial:
                    raise ProtocolError(f"the supervisor stopped sending{where}") from None
                raise
            if not data:
                raise ProtocolError(f"the supervisor closed the socket{where}")
            self._reader.feed(data)
        return payload
