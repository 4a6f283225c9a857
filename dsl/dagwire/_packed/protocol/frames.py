"""Framing, with no I/O: a four-byte big-endian length, then that many bytes of msgpack."""

from __future__ import annotations

_HEADER = 4
_ARRAY_MARKERS = range(0x92, 0xA0)


class ProtocolError(Exception):
    """The conversation with the supervisor cannot go on."""


def frame(payload: bytes) -> bytes:
    """Put the length in front of a payload."""
    if len(payload) >= 1 << 8 * _HEADER:
        raise ValueError(f"Airflow takes messages of under 4 GiB, and this is {len(payload)} bytes")
    return len(payload).to_bytes(_HEADER, "big") + payload


class FrameReader:
    """Takes bytes in pieces of any size, and gives whole payloads."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def buffered(self) -> int:
        """How many bytes have arrived that no payload has used yet."""
        return len(self._buffer)

    def feed(self, data: bytes) -> None:
        """Add bytes that have arrived."""
        self._buffer += data

    def next_payload(self) -> bytearray | None:
        """Return the next payload, or None if its frame is not complete yet."""
        buffer = self._buffer
        if len(buffer) < _HEADER:
            return None
        end = _HEADER + int.from_bytes(buffer[:_HEADER], "big")
        # Checked early: stray bytes read as a length would have us wait for gigabytes.
        if end == _HEADER or (len(buffer) > _HEADER and buffer[_HEADER] not in _ARRAY_MARKERS):
            start = buffer[: min(end, _HEADER + 1)].hex(" ")
            raise ProtocolError(f"the supervisor sent a malformed frame, starting {start}")
        if len(buffer) < end:
            return None
        payload = buffer[_HEADER:end]
        del buffer[:end]
        return payload
