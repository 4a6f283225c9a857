"""Requests to the supervisor, from any thread."""

from __future__ import annotations

import os
from _queue import SimpleQueue
from _thread import start_new_thread
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import msgspec

from dagwire._execution.errors import ForkedClientError
from dagwire._packed.protocol.frames import ProtocolError
from dagwire_generated import messages

if TYPE_CHECKING:
    from dagwire._packed.protocol.wire import Wire

Reply = TypeVar("Reply")
_Answer: TypeAlias = "tuple[Any, Any] | Exception"

PROBE_AFTER_SECONDS = 2.0


class RefusedError(RuntimeError):
    """Airflow answered a request with an error."""

    def __init__(self, request: str, error: dict[str, Any]) -> None:
        self.kind = str(error.get("error"))
        detail = error.get("detail")
        self.status = detail.get("status_code") if isinstance(detail, dict) else None
        super().__init__(f"Airflow refused {request} ({self.status or self.kind}): {_why(detail)}")

    @property
    def is_miss(self) -> bool:
        """Whether the error only says that Airflow has no such thing."""
        return self.kind.endswith("_NOT_FOUND")


def _why(detail: Any) -> str:
    """Return the API's own sentence, from inside the layers that the supervisor puts around it."""
    while isinstance(detail, dict) and (inner := detail.get("detail") or detail.get("message")):
        detail = inner
    return str(detail)


def split_frame(payload: bytes | bytearray) -> tuple[int, Any, Any]:
    """Decode a frame into its id, body and error."""
    try:
        request_id, body, *rest = msgspec.msgpack.decode(payload)
    except (ValueError, TypeError, RecursionError, OverflowError, msgspec.DecodeError) as error:
        raise ProtocolError(f"the supervisor sent a malformed frame: {error}") from None
    error_body = rest[0] if rest else None
    if not isinstance(request_id, int) or not all(
        isinstance(part, dict | None) for part in (body, error_body)
    ):
        raise ProtocolError("the supervisor sent a malformed frame: it is not [id, body, error]")
    return request_id, body, error_body


def as_message(body: Any, message_type: type[Reply]) -> Reply:
    """Convert a frame's body to a message, or raise ProtocolError."""
    try:
        return msgspec.convert(body, message_type)
    except msgspec.ValidationError as error:
        name = message_type.__name__
        raise ProtocolError(f"the supervisor sent a malformed {name}: {error}") from None


class Pending:
    """A request whose reply can be waited for, once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.answers: SimpleQueue[_Answer] = SimpleQueue()

    def body(self) -> Any:
        """Wait for the reply, and return its body as it came. Raises RefusedError."""
        answer = self.answers.get()
        if isinstance(answer, Exception):
            raise type(answer)(f"{self._name} failed: {answer}")
        body, error = answer
        if body and body.get("type") == "ErrorResponse":
            error = body
        if error is not None:
            raise RefusedError(self._name, error)
        return body

    def found(self, reply_type: type[Reply]) -> Reply | None:
        """Wait for the reply. Return None if Airflow has no such thing."""
        try:
            return as_message(self.body(), reply_type)
        except RefusedError as error:
            if error.is_miss:
                return None
            raise


class Channel:
    """Sends requests to the supervisor. A thread of its own does all the reading and writing.

    A timeout or SIGTERM raises in the task's thread at any moment. Were that thread halfway through
    a frame, the stream would be lost, and with it the message that reports the failure.
    """

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._last_id = 0
        self._pid = os.getpid()
        self._requests: SimpleQueue[tuple[bytes, SimpleQueue[_Answer]]] = SimpleQueue()
        start_new_thread(self._work, ())

    def begin(self, request: msgspec.Struct) -> Pending:
        """Send without waiting. Requests are answered in the order in which they began."""
        if os.getpid() != self._pid:
            raise ForkedClientError
        pending = Pending(type(request).__name__)
        self._requests.put((msgspec.msgpack.encode(request), pending.answers))
        return pending

    def send(self, request: msgspec.Struct) -> Any:
        """Send a request, and wait for its reply's body."""
        return self.begin(request).body()

    def ask(self, request: msgspec.Struct, reply_type: type[Reply]) -> Reply:
        """Send a request, and wait for a reply of this type."""
        return as_message(self.send(request), reply_type)

    def find(self, request: msgspec.Struct, reply_type: type[Reply]) -> Reply | None:
        """Send a request, and wait for a reply of this type, or None if there is no such thing."""
        return self.begin(request).found(reply_type)

    def _work(self) -> None:
        broken: ProtocolError | None = None
        while True:
            request, answers = self._requests.get()
            try:
                answers.put(broken or self._exchange(request))
            except ProtocolError as error:
                broken = error
                answers.put(error)
            except Exception as error:
                answers.put(RuntimeError(str(error) or repr(error)))

    def _exchange(self, request: bytes) -> tuple[Any, Any]:
        request_id = self._post(request)
        try:
            return self._reply_to(request_id, PROBE_AFTER_SECONDS)
        except TimeoutError:
            pass
        # The supervisor never answers a message that it cannot read. It does answer in order, so
        # the reply to one more, harmless, request tells a dropped message from a slow one.
        probe_id = self._post(msgspec.msgpack.encode(messages.MaskSecret(value="")))
        reply_id, body, error = split_frame(self._wire.receive())
        if reply_id == probe_id:
            raise RuntimeError("the supervisor could not read the request; the task log says why")
        _expect(request_id, reply_id)
        self._reply_to(probe_id, None)
        return body, error

    def _post(self, request: bytes) -> int:
        self._last_id += 1
        self._wire.send(msgspec.msgpack.encode((self._last_id, msgspec.Raw(request))))
        return self._last_id

    def _reply_to(self, request_id: int, patience: float | None) -> tuple[Any, Any]:
        reply_id, body, error = split_frame(self._wire.receive(patience))
        _expect(request_id, reply_id)
        return body, error


def _expect(request_id: int, reply_id: int) -> None:
    if reply_id != request_id:
        raise ProtocolError(f"the supervisor answered request {reply_id} instead of {request_id}")
