"""The parts of the protocol that do no I/O."""

from __future__ import annotations

import contextlib
import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagwire._packed.protocol import startup
from dagwire._packed.protocol.frames import FrameReader, ProtocolError, frame
from dagwire._packed.protocol.parse import parse_result, simple_parse_request
from dagwire._packed.protocol.startup import StartupDetails, first_message, run_info
from dagwire_generated import messages
from dagwire_generated.messages import DagFileParsingResult
from tests.packed.fake import parse_request, startup_details

encode = msgspec.msgpack.encode
PAYLOADS = [encode([1, None, None]), encode([2, {"value": "é" * 300}, None]), encode([3, {}])]
STREAM = b"".join(map(frame, PAYLOADS))
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def read(pieces: list[bytes]) -> list[bytes]:
    reader, payloads = FrameReader(), []
    for piece in pieces:
        reader.feed(piece)
        while (payload := reader.next_payload()) is not None:
            payloads.append(bytes(payload))
    return payloads


def test_a_frame_is_its_length_then_its_payload() -> None:
    assert frame(b"\x92\x01\xc0") == b"\x00\x00\x00\x03\x92\x01\xc0"


def test_frames_are_read_whole() -> None:
    assert read([STREAM]) == PAYLOADS


def test_frames_are_read_a_byte_at_a_time() -> None:
    assert read([bytes([byte]) for byte in STREAM]) == PAYLOADS


@seeded
@given(st.lists(st.integers(0, len(STREAM))))
def test_frames_are_read_however_they_are_cut(cuts: list[int]) -> None:
    edges = [0, *sorted(cuts), len(STREAM)]
    assert read([STREAM[a:b] for a, b in zip(edges, edges[1:], strict=False)]) == PAYLOADS  # noqa: RUF007


def test_a_frame_of_tens_of_megabytes_is_read_whole() -> None:
    payload = encode([1, {"value": "x" * 40_000_000}, None])
    data = frame(payload)
    assert read([data[at : at + 65536] for at in range(0, len(data), 65536)]) == [payload]


@pytest.mark.parametrize("data", [b"\x00\x00\x00\x00", b"HTTP/1.1 400", b"\xff\xff\xff\xff\x00"])
def test_stray_bytes_are_refused_without_waiting_for_more(data: bytes) -> None:
    with pytest.raises(ProtocolError, match="malformed frame"):
        read([data])


@seeded
@given(st.text(min_size=1, max_size=300), st.text(min_size=1))
def test_a_parse_request_is_read_without_msgspec(file: str, folder: str) -> None:
    request = {**parse_request(), "file": file, "bundle_path": folder}
    assert simple_parse_request(encode([0, request, None])) == (file, folder)


def test_anything_else_is_left_to_msgspec() -> None:
    disguised = startup_details("d", "t", conf=parse_request())
    for body in (disguised, {**parse_request(), "new": 1}, {**parse_request(), "file": None}):
        assert simple_parse_request(encode([0, body, None])) is None


@seeded
@given(st.text(), st.text(), st.lists(st.text(), max_size=3))
def test_a_parse_result_fits_the_schema(file: str, relative: str, errors: list[str]) -> None:
    data = parse_result(file, relative, [], errors)
    _, result = msgspec.msgpack.decode(data, type=tuple[int, DagFileParsingResult])
    assert result.fileloc == file
    assert result.import_errors == ({relative: "\n\n".join(errors)} if errors else {})


@pytest.mark.parametrize("name", ["StartupDetails", "TaskInstance", "TIRunContext", "DagRun"])
def test_the_fields_read_from_the_first_message_are_in_the_schema(name: str) -> None:
    used, known = (getattr(module, name).__struct_fields__ for module in (startup, messages))
    assert set(used) <= set(known)


def test_a_damaged_first_frame_is_read_or_refused_by_name() -> None:
    generator = random.Random(7)
    bindings = [{"kind": "literal", "name": "a", "value": 1}]
    bodies = [parse_request(), startup_details("d", "t", arg_bindings=bindings, next_method="m")]
    understood = 0
    for _ in range(4000):
        data = bytearray(frame(encode([0, generator.choice(bodies), None])))
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(data))
            data[at : at + generator.randint(0, 2)] = generator.randbytes(generator.randint(0, 2))
        with contextlib.suppress(ProtocolError):  # Any other exception fails the test.
            for payload in read([bytes(data)]):
                message = simple_parse_request(payload) or first_message(payload)
                if isinstance(message, StartupDetails):
                    run_info(message)
                understood += 1
    assert 0 < understood < 4000
